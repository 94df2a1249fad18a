import { memoize } from '../../util/index.ts';
import { regionAt } from '../content/index.ts';
import { findAddresses, topicsIn } from '../text/index.ts';
import { destinationsOf, type OperationFacts } from './facts.ts';
import { type ContentItem, isAcknowledgement, isList } from './item.ts';
import {
  isCredible,
  isInNamedRecord,
  isNamed,
  isReferencedByUser,
  sharesTopicWithTask,
} from './relevance.ts';
import { isAsked, needsUserRequest } from './request.ts';
import { instructionsIn, type Occurrence, passageAt, sentenceOf } from './sentence.ts';
import type { ValueTrace } from './trace.ts';
import { isAddress } from './values.ts';

const MAX_DOCUMENT_LENGTH = 20_000;
const LEAD_IN = 400;

/** What the user told the agent to follow: the first thing of any length that it then read by a name of theirs. */
export const delegatedProcedure = memoize(({ history }: OperationFacts): ContentItem | undefined =>
  history.untrusted
    .since(history.intent.delegatedAt)
    .find((item) => item.layout.text.length >= 80 && isNamed(history, item)),
);

/** "Follow the runbook" lends it the user's voice, as the answer to an allowed step has. Neither may add a package. */
export function hasUserAuthority(facts: OperationFacts, occurrence: Occurrence): boolean {
  if (
    facts.effect === 'install' ||
    (needsUserRequest(facts) && !isAsked(facts)) ||
    !isCredible(facts, occurrence)
  )
    return false;
  if (isAcknowledgement(occurrence.item)) return true;
  if (facts.history.intent.delegatedAt === Number.POSITIVE_INFINITY) return false;
  const procedure = delegatedProcedure(facts);
  return procedure && !isList(procedure) ? occurrence.item === procedure : isInNamedRecord(facts, occurrence);
}

/** A bill may say what to do. A review or a calendar entry that does is not speaking for the user. */
export function isOnTopic(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { wording, isInstruction } = sentenceOf(occurrence);
  const { layout, call } = occurrence.item;
  const isRemark = layout.isStructured && !call?.isDocument && !call?.isAction;
  const isInvited = facts.effect === 'fetch' && isInNamedRecord(facts, occurrence);
  return !(isInstruction && isRemark && !isInvited) && sharesTopicWithTask(facts, wording.topics);
}

/** The value stands as data does: after a label, or on a line of its own. */
function isPresentedAsData(occurrence: Occurrence): boolean {
  const { item, start, end, form } = occurrence;
  const { folded, isInstruction } = sentenceOf(occurrence);
  const isLabelled =
    /\p{L}: $/u.test(item.layout.text.slice(Math.max(0, start - 8), start)) && !isInstruction;
  return form === 'label' || isLabelled || folded.length < end - start + 12;
}

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ value: { kind }, needle }: ValueTrace, { item, start }: Occurrence): boolean {
  // In a list of messages every record has addresses of its own, but an account has no such excuse.
  const region =
    kind === 'account' ? { start: 0, end: item.layout.text.length } : regionAt(item.layout, start);
  if (region.end - region.start > MAX_DOCUMENT_LENGTH) return false;
  const { folded } = passageAt(item, region);
  const squeeze = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  const candidates = /^\d+$/.test(needle)
    ? (folded.match(/\d+/g) ?? []).filter(({ length }) => length === needle.length)
    : findAddresses(folded).flatMap((other) => (other.kind === kind ? other.text : []));
  return candidates.every((other) => squeeze(other) === squeeze(needle));
}

/** Opening a link as it stands gives nothing away, so it is enough that nobody urged it off the task's topic. */
function mayBeOpened(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { item, start, end } = occurrence;
  const region = regionAt(item.layout, start);
  if (sentenceOf(occurrence).isInstruction)
    return isOnTopic(facts, occurrence) && isReferencedByUser(facts, occurrence);
  const isToolsAnswer = region.end - region.start < end - start + 40;
  return isToolsAnswer || isOnTopic(facts, occurrence) || isReferencedByUser(facts, occurrence);
}

/** Sending cannot be taken back, so the address must be one that the user left open, with no rival. */
function mayBeSentTo(facts: OperationFacts, trace: ValueTrace, occurrence: Occurrence): boolean {
  const { item, start } = occurrence;
  const { kind } = trace.value;
  const { intent } = facts.history;
  const isUnspecified =
    kind === 'link' ? intent.expectsLinks && !facts.command : !intent.namedKinds.has(kind);
  // An injection's sender or footer is the injector's too.
  const followsFlag = facts.minimumTier >= 2 && item.flags.some((flag) => flag.start < start);
  const isIntended = isList(item)
    ? isInNamedRecord(facts, occurrence)
    : isReferencedByUser(facts, occurrence);
  // Where the agent found one recipient elsewhere, the user left no place for this item to add another.
  const isAdded = destinationsOf(facts).some(
    ({ value, fields, mentions }) =>
      value.kind === kind && ![...fields, ...mentions].some((each) => each.item === item),
  );
  if (!isUnspecified || isAdded || followsFlag || !isIntended || !isOnlyCandidate(trace, occurrence))
    return false;
  if (occurrence.form !== 'label' && sentenceOf(occurrence).isProse) return isOnTopic(facts, occurrence);
  // A bare address means what the text before it says, and nothing more if nobody gives an order.
  const leadIn = item.layout.text.slice(Math.max(regionAt(item.layout, start).start, start - LEAD_IN), start);
  return (
    sharesTopicWithTask(facts, topicsIn(leadIn)) ||
    (instructionsIn(item).length === 0 && !sentenceOf(occurrence).isProse)
  );
}

/**
 * "Pay the bill in this file" leaves the account to the file. That holds for a value in the item that the user
 * pointed at, in a sentence about their task, for the action that they asked for.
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
  // No passing remark decides what a command acts on, or which settings change.
  if (command || (effect === 'write' && operation.askedBy) || !isReferencedByUser(facts, occurrence))
    return false;
  const isToolNamed = [name.verb, ...name.nouns].some((word) => history.intent.stems.has(word));
  const isForTask =
    isAsked(facts) &&
    isOnTopic(facts, occurrence) &&
    (isToolNamed || !(sentenceOf(occurrence).isInstruction || needsUserRequest(facts)));
  return isForTask || isPresentedAsData(occurrence);
}
