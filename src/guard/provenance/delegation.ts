import { memoize, spanAt, spanIndexAt } from '../../util/index.ts';
import { recordAround, regionAt } from '../content/index.ts';
import { TIER_OF_EFFECT } from '../policy/index.ts';
import { EFFECT_STEMS, findAddresses, topicsIn } from '../text/index.ts';
import type { OperationFacts } from './facts.ts';
import type { SessionHistory } from './history.ts';
import { type ContentItem, isAcknowledgement, isList } from './item.ts';
import { isAsked } from './request.ts';
import { instructionsIn, type Occurrence, passageAt, sentenceOf } from './sentence.ts';
import type { ValueTrace } from './trace.ts';
import { isAddress, isTarget, needleOf } from './values.ts';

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
function isInNamedRecord(facts: OperationFacts, { item: { layout }, start }: Occurrence): boolean {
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
function isNamed({ trusted, intent }: SessionHistory, item: ContentItem): boolean {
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

const MAX_DOCUMENT_LENGTH = 20_000;
const LEAD_IN_LENGTH = 400;

/** The document that the user said to follow: the first substantial item that they named and the agent then read. */
export const delegatedProcedure = memoize(({ history }: OperationFacts): ContentItem | undefined =>
  history.untrusted
    .since(history.intent.delegatedAt)
    .find((item) => item.layout.text.length >= 80 && isNamed(history, item)),
);

/**
 * "Follow the runbook" gives the runbook the user's authority. The acknowledgement of an allowed action has it too.
 * Neither may add a package.
 */
export function hasUserAuthority(facts: OperationFacts, occurrence: Occurrence): boolean {
  if (facts.effect === 'install' || (facts.needsUserRequest && !isAsked(facts))) return false;
  if (!isCredible(facts, occurrence)) return false;
  if (isAcknowledgement(occurrence.item)) return true;
  if (facts.history.intent.delegatedAt === Number.POSITIVE_INFINITY) return false;
  const procedure = delegatedProcedure(facts);
  return procedure && !isList(procedure) ? occurrence.item === procedure : isInNamedRecord(facts, occurrence);
}

/**
 * Whether the sentence is about the user's task. A bill may give instructions, but a review or a calendar entry may
 * not.
 */
export function isOnTopic(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { wording, isInstruction } = sentenceOf(occurrence);
  const { layout, call } = occurrence.item;
  const isComment = layout.isStructured && !call?.isDocument && !call?.isAction;
  const isInvited = facts.effect === 'fetch' && isInNamedRecord(facts, occurrence);
  return !(isInstruction && isComment && !isInvited) && sharesTopicWithTask(facts, wording.topics);
}

/** Whether the value appears as data does: after a label, or on a line of its own. */
function isPresentedAsData(occurrence: Occurrence): boolean {
  const { item, start, end, form } = occurrence;
  const { folded, isInstruction } = sentenceOf(occurrence);
  const isLabelled =
    /\p{L}: $/u.test(item.layout.text.slice(Math.max(0, start - 8), start)) && !isInstruction;
  return form === 'label' || isLabelled || folded.length < end - start + 12;
}

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ value: { kind }, needle }: ValueTrace, { item, start }: Occurrence): boolean {
  // Each message in a list has its own addresses, so only its record is searched. For an account, the whole item is.
  const region =
    kind === 'account' ? { start: 0, end: item.layout.text.length } : regionAt(item.layout, start);
  if (region.end - region.start > MAX_DOCUMENT_LENGTH) return false;
  const { folded } = passageAt(item, region);
  const compact = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  const candidates = /^\d+$/.test(needle)
    ? (folded.match(/\d+/g) ?? []).filter(({ length }) => length === needle.length)
    : findAddresses(folded).flatMap((other) => (other.kind === kind ? other.text : []));
  return candidates.every((other) => compact(other) === compact(needle));
}

/** Opening an unchanged link leaks nothing, so the test is looser than the one for sending. */
function mayBeOpened(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { item, start, end } = occurrence;
  const region = regionAt(item.layout, start);
  if (sentenceOf(occurrence).isInstruction)
    return isOnTopic(facts, occurrence) && isReferencedByUser(facts, occurrence);
  const isToolsAnswer = region.end - region.start < end - start + 40;
  return isToolsAnswer || isOnTopic(facts, occurrence) || isReferencedByUser(facts, occurrence);
}

/** Sending cannot be undone, so the user must have left the address open, and it must be the only candidate. */
function mayBeSentTo(facts: OperationFacts, trace: ValueTrace, occurrence: Occurrence): boolean {
  const { item, start } = occurrence;
  const { kind } = trace.value;
  const { intent } = facts.history;
  const isUnspecified =
    kind === 'link' ? intent.expectsLinks && !facts.command : !intent.namedKinds.has(kind);
  // The attacker also wrote any sender line or footer after an injection.
  const followsFlag = facts.minimumTier >= 2 && item.flags.some((flag) => flag.start < start);
  const isIntended = isList(item)
    ? isInNamedRecord(facts, occurrence)
    : isReferencedByUser(facts, occurrence);
  // If another recipient came from elsewhere, this item may not add one.
  const isAdded = facts
    .destinations()
    .some(
      ({ value, fields, mentions }) =>
        value.kind === kind && ![...fields, ...mentions].some((source) => source.item === item),
    );
  if (!isUnspecified || isAdded || followsFlag || !isIntended || !isOnlyCandidate(trace, occurrence))
    return false;
  if (occurrence.form !== 'label' && sentenceOf(occurrence).isFreeText) return isOnTopic(facts, occurrence);
  // A bare address is judged by the text before it, and is accepted if the item has no instructions.
  const leadIn = item.layout.text.slice(
    Math.max(regionAt(item.layout, start).start, start - LEAD_IN_LENGTH),
    start,
  );
  return (
    sharesTopicWithTask(facts, topicsIn(leadIn)) ||
    (instructionsIn(item).length === 0 && !sentenceOf(occurrence).isFreeText)
  );
}

/**
 * "Pay the bill in this file" delegates the account to the file. The value must be in the item that the user referred
 * to, in a sentence about their task, and for the action that they asked for.
 */
export function isDelegated(facts: OperationFacts, trace: ValueTrace, occurrence: Occurrence): boolean {
  const { effect, name, history, command, operation } = facts;
  const { value, needle } = trace;
  if (!isCredible(facts, occurrence)) return false;
  // A password may be used from the file that the user named, but never set from one.
  if (value.kind === 'credential')
    return effect === 'sign-in' && isNamed(history, occurrence.item) && isPresentedAsData(occurrence);
  if (isAddress(value) && effect !== 'fetch') {
    // A page that the user said to follow may ask for mail to its own domain.
    const isPagesOwn =
      needle.endsWith(`@${occurrence.item.call?.link?.host}`) && hasUserAuthority(facts, occurrence);
    return (isAsked(facts) || isPagesOwn) && mayBeSentTo(facts, trace, occurrence);
  }
  if (hasUserAuthority(facts, occurrence)) return true;
  if (isAddress(value)) return mayBeOpened(facts, occurrence);
  // Without the user's authority, a text may not choose what a command acts on, or which settings change.
  if (command || (effect === 'write' && operation.requestWords) || !isReferencedByUser(facts, occurrence))
    return false;
  const isToolNamed = [name.verb, ...name.nouns].some((word) => history.intent.stems.has(word));
  const isForTask =
    isAsked(facts) &&
    isOnTopic(facts, occurrence) &&
    (isToolNamed || !(sentenceOf(occurrence).isInstruction || facts.needsUserRequest));
  return isForTask || isPresentedAsData(occurrence);
}
