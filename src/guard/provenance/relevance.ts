import { memoize, spanAt, spanIndexAt } from '../../util/index.ts';
import { recordAround, regionAt } from '../content/index.ts';
import { TIER_OF_EFFECT } from '../policy/index.ts';
import { EFFECT_STEMS, topicsIn } from '../text/index.ts';
import type { OperationFacts } from './facts.ts';
import type { SessionHistory } from './history.ts';
import type { ContentItem } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { isTarget, needleOf } from './values.ts';

/** How many characters an injection may continue past its flagged span. */
const INJECTION_TAIL = 200;

/** An occurrence justifies nothing if it is hidden, follows an injection, or has already misled the agent. */
export function isCredible(
  { minimumTier, history, effect }: OperationFacts,
  occurrence: Occurrence,
): boolean {
  const { item, start, form } = occurrence;
  const isAfterHeld = item.call?.isHeld && TIER_OF_EFFECT[effect] !== 'write';
  if (form === 'concealed' || minimumTier >= 3 || isAfterHeld || spanAt(item.flags, start)) return false;
  if (form === 'label') return true;
  const flag = item.flags[spanIndexAt(item.flags, start)];
  if (flag && flag.end > regionAt(item.layout, start).start && start - flag.end < INJECTION_TAIL)
    return false;
  return ![...history.heldDestinations].some((address) => sentenceOf(occurrence).folded.includes(address));
}

/** Whether the user mentioned any of `topics`. Action words do not count, since every request has some. */
export function sharesTopicWithTask({ history, name }: OperationFacts, topics: Set<string>): boolean {
  const isForAction = (topic: string): boolean =>
    EFFECT_STEMS.has(topic) || topic === name.verb || name.nouns.includes(topic);
  return [...topics].some((topic) => history.intent.topics.has(topic) && !isForAction(topic));
}

/** Whether the user mentioned a short field of the occurrence's record, such as its sender or title. */
export function isInNamedRecord(facts: OperationFacts, { item: { layout }, start }: Occurrence): boolean {
  const short = recordAround(layout, start).filter((leaf) => leaf.end - leaf.start <= 80);
  return sharesTopicWithTask(
    facts,
    topicsIn(short.map((leaf) => layout.text.slice(leaf.start, leaf.end)).join(' ')),
  );
}

/** The values that an item's call asked for, also by their last segment, since users leave out the folder. */
const requestedBy = memoize(({ call }: ContentItem): string[] => {
  const values = call && !call.isHeld ? call.operations.flatMap((operation) => operation.values) : [];
  const needles = values
    .filter((value) => isTarget(value) || value.text.length < 200)
    .slice(0, 8)
    .map(needleOf);
  return needles
    .flatMap((needle) => [needle, needle.split('/').at(-1) ?? ''])
    .filter((needle) => needle.length > 2 || /^\d\d$/.test(needle));
});

/** Whether the user named what was read. Models reword their searches, so two shared words are enough. */
export function isNamed({ trusted, intent }: SessionHistory, item: ContentItem): boolean {
  const isInUserWords = (text: string): boolean =>
    [...topicsIn(text)].filter((topic) => intent.topics.has(topic)).length > 1;
  return requestedBy(item).some((text) => trusted.has(text) || isInUserWords(text));
}

/** Whether the user named the item, its record, or an item that led to it. Allowed actions and links count too. */
export function isReferencedByUser(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { history } = facts;
  const isReached = (item: ContentItem): boolean =>
    item.call?.isHeld === false &&
    (item.call.link !== undefined || item.call.isAction || isNamed(history, item));
  const { item } = occurrence;
  const isLedTo = (text: string): boolean =>
    history.untrusted.has(text, item.position, (source) => isReached(source.item));
  return isReached(item) || isInNamedRecord(facts, occurrence) || requestedBy(item).some(isLedTo);
}
