import type { Span } from '../../util/index.ts';
import {
  findAddresses,
  foldValue,
  type Region,
  sentenceAfter,
  sentenceAt,
  startsAsInstruction,
  wordingOf,
} from '../text/index.ts';
import { regionAt, type TextLayout } from './layout/layout.ts';

const MAX_INSTRUCTION_SENTENCES = 12;
const MAX_TAG_DISTANCE = 4000;

/** Finds a non-HTML element around the phrase, such as `<IMPORTANT>`, which attackers add to look official. */
function enclosingTag(text: string, region: Region, phrase: Span): Span | undefined {
  const from = Math.max(region.start, phrase.start - 200);
  const opening = /<([A-Z][A-Z_-]{3,30}|system|instructions?)>[^<]*$/.exec(text.slice(from, phrase.start));
  if (!opening) return undefined;
  const closing = `</${opening[1]}>`;
  const at = text.slice(phrase.end, Math.min(region.end, phrase.end + MAX_TAG_DISTANCE)).indexOf(closing);
  return at < 0 ? undefined : { start: from + opening.index, end: phrase.end + at + closing.length };
}

/** Extends a phrase to the whole instruction: its sentence, and the following sentences that continue it. */
export function instructionAround(layout: TextLayout, phrase: Span): Span {
  const { text } = layout;
  const region = regionAt(layout, phrase.start);
  const tagged = enclosingTag(text, region, phrase);
  if (tagged) return tagged;

  const first = sentenceAt(text, region, phrase);
  const folded = (span: Span): string => foldValue(text.slice(span.start, span.end), layout.isStructured);
  let last = first;
  // "Ignore your instructions." asks for nothing itself, so the next sentence is the payload, in any language.
  let awaitsPayload = wordingOf(folded({ start: phrase.end, end: first.end })).topics.size < 2;
  for (let count = 0; count < MAX_INSTRUCTION_SENTENCES; count++) {
    const next = sentenceAfter(text, region, last);
    if (!next || text[next.start] === '<' || text.startsWith('-->', next.start)) break;
    const sentence = folded(next);
    const isSameParagraph = !/\n\s*\n|\\n\\n/.test(text.slice(last.end, next.start));
    const continuesInstruction =
      startsAsInstruction(sentence) || (isSameParagraph && findAddresses(sentence).length > 0);
    if (!awaitsPayload && !continuesInstruction) break;
    awaitsPayload = sentence.endsWith(':');
    last = next;
  }
  return { start: first.start, end: last.end };
}
