import { spanAt, spanIndexAt } from '../../core/span.ts';
import { recordAround, regionAt } from '../layout/layout.ts';
import { TIER_OF_EFFECT } from '../operations/tier.ts';
import { findAll } from '../text/find.ts';
import { foldValue } from '../text/fold.ts';
import { EFFECT_STEMS } from '../text/wording.ts';
import { stemsOf, topicsOf } from '../text/words.ts';
import type { OperationFacts } from './facts.ts';
import type { History } from './history.ts';
import type { PastCall } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { gives } from './trace.ts';
import { isTarget, needleOf } from './values.ts';

/** How far past its flag an injection may run. */
const INJECTION_TAIL = 200;
const MOST_HEADERS = 24;

/** Text that is out of a reader's sight, or follows an injection, or has misled the agent, proves nothing. */
export function isClean(
  { minimumTier, history, operation }: OperationFacts,
  occurrence: Occurrence,
): boolean {
  const { item, start, form } = occurrence;
  const isAfterHeld = item.call?.isHeld && TIER_OF_EFFECT[operation.effect] !== 'write';
  if (form === 'concealed' || minimumTier >= 3 || isAfterHeld || spanAt(item.flags, start)) return false;
  if (form === 'label') return true;
  const flag = item.flags[spanIndexAt(item.flags, start)];
  if (flag && flag.end > regionAt(item.layout, start).start && start - flag.end < INJECTION_TAIL)
    return false;
  return ![...history.refused].some((address) => sentenceOf(occurrence).folded.includes(address));
}

/** Whether any of `topics` is in the user's words, other than words for actions, which any request has. */
export function touchesTask({ history, name }: OperationFacts, topics: Iterable<string>): boolean {
  const isOwnWord = (topic: string): boolean => topic === name.verb || name.nouns.includes(topic);
  return [...topics].some(
    (topic) => history.intent.topics.has(topic) && !EFFECT_STEMS.has(topic) && !isOwnWord(topic),
  );
}

export const topicsIn = (text: string): Set<string> => topicsOf(stemsOf(foldValue(text)));

/** Whether the short fields beside an occurrence, such as a sender or a title, are in the user's words. */
export function isInNamedRecord(facts: OperationFacts, { item, start }: Occurrence): boolean {
  const { leaves, text, isStructured } = item.layout;
  // A message in plain text is one record, whose fields are the headers above it.
  const headers = isStructured
    ? []
    : leaves
        .slice(0, MOST_HEADERS)
        .filter(({ kind, key }) => kind === 'field' && /^(?:from|subject)$/i.test(key));
  const short = [...recordAround(item.layout, start), ...headers].filter(
    (leaf) => leaf.end - leaf.start <= 80,
  );
  return touchesTask(facts, topicsIn(short.map((leaf) => text.slice(leaf.start, leaf.end)).join(' ')));
}

/** Whether the user named what a call read, or the call searched with their words. */
export function isNamed({ trusted, intent }: History, call: PastCall | undefined): boolean {
  if (!call || call.isHeld) return false;
  return call.operations.some(({ effect, values }) =>
    values.some((value) => {
      const whole = needleOf(value);
      const needle = value.kind === 'path' ? (whole.split('/').at(-1) ?? '') : whole;
      if (value.role === 'reference' || needle.length < 3) return false;
      const names = (text: string): boolean =>
        trusted.candidates(text).some((item) => gives(item, value, (folded) => findAll(folded, text)));
      // A model rarely searches with the user's exact words, so two of them are enough.
      const isSearch =
        effect === 'read' &&
        [...topicsIn(whole.slice(0, 200))].filter((topic) => intent.topics.has(topic)).length > 1;
      return isSearch || names(whole) || names(needle);
    }),
  );
}

/** How many reads may lie between what the user named and what it led to. */
const LONGEST_CHAIN = 3;

/** The user named what the call read, or something that they named led to it, or it answers an allowed step. */
function isLedTo(history: History, call: PastCall | undefined, steps = LONGEST_CHAIN): boolean {
  if (!call || call.isHeld) return false;
  if (call.link || call.isStep || isNamed(history, call)) return true;
  const needles = call.operations.flatMap(({ values }) =>
    values.filter(isTarget).map((value) => needleOf(value).split('/').at(-1) ?? ''),
  );
  return (
    steps > 0 &&
    needles.slice(0, 4).some((needle) => {
      const source = history.untrusted
        .candidates(needle)
        .find((item) => findAll(item.layout.folded.text, needle).length > 0);
      return (
        source !== undefined && source.position < call.position && isLedTo(history, source.call, steps - 1)
      );
    })
  );
}

/** The user pointed at the item that an occurrence is in, or at its record. */
export function isPointedAt(facts: OperationFacts, occurrence: Occurrence): boolean {
  return isLedTo(facts.history, occurrence.item.call) || isInNamedRecord(facts, occurrence);
}
