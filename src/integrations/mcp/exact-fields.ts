import { mergeWire, withNumbersOf } from '../../util/index.ts';
import type { Node } from '../message-formats/index.ts';

/** A message that was made from `given`, with each number written as it was there. */
export function likeGiven<Value>(given: unknown, made: Value): Value {
  return given === made ? made : (withNumbersOf(given, made) as Value);
}

/** The fields of several messages in one. Where two have the same, the first one's is kept. */
export function joinFields(messages: Node[]): Node {
  return messages.reduceRight<Node>(mergeWire, {});
}
