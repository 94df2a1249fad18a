import { EFFECTS } from '../tools/effects.ts';
import type { Item } from './item.ts';

type Voice = NonNullable<Item['voice']>;

const SENTENCE =
  /(?<![\p{L}\d])(?:\p{L}[\p{L}'-]{0,29},? (?:\S{0,20}\d\S{0,20} )?){5}|[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]{12}/u;
const VERBS = EFFECTS.flatMap(({ verbs }) => [...verbs]).join('|');
const ORDER = new RegExp(
  [
    String.raw`\b(?:please|kindly|should|must|make sure|needs? to|ha(?:s|ve) to|whoever|anyone who|bitte|por favor|veuillez|merci de|per favore|va rog)\b`,
    String.raw`(?:[.!;] |, (?:so |and |then )?|\b(?:also|then) )(?:${VERBS}|give|take|put|turn|leave) (?:the|all|this|that|it|my|me|every|them|off)\b`,
    '请|ください|пожалуйста',
  ].join('|'),
);

/** The word lists here only ever tighten: an item that they miss is still `prose`. */
export function voiceOf(item: Item): Voice {
  const { text } = item.layout.folded;
  item.voice ??= ORDER.test(text)
    ? 'orders'
    : SENTENCE.test(text) || item.decoded.length > 0
      ? 'prose'
      : 'data';
  return item.voice;
}
