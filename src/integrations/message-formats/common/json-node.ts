import { isRecord } from '../../../util/index.ts';

/** An object of a message that is passing through. It is changed in place, so that fields unknown here stay as they are. */
export type Node = Record<string, unknown>;

/** A body that does not have its format's shape. Whose fault that is depends on where it came from. */
export class ShapeError extends Error {}

export function nodeAt(holder: Node, key: string): Node {
  const value = holder[key];
  if (isRecord(value)) return value;
  throw new ShapeError(`"${key}" is not an object`);
}

/** An absent list is empty, unless it is `required`. */
export function nodesAt(holder: Node, key: string, { required = false } = {}): Node[] {
  const value = holder[key] ?? (required ? undefined : []);
  if (Array.isArray(value) && value.every(isRecord)) return value;
  throw new ShapeError(`"${key}" is not a list of objects`);
}

export function textAt(holder: Node, key: string): string {
  const value = holder[key] ?? '';
  if (typeof value === 'string') return value;
  throw new ShapeError(`"${key}" is not text`);
}
