import { memoize } from '../../util/index.ts';
import { regionAt } from '../content/layout/layout.ts';
import { findAddresses } from '../text/addresses.ts';
import { topicsIn } from '../text/words.ts';
import { destinationsOf, type Facts } from './facts.ts';
import { type Item, isList, isReceipt } from './item.ts';
import { isClean, isInNamedRecord, isNamed, isPointedAt, touchesTask } from './relevance.ts';
import { isAsked, isReserved } from './request.ts';
import { type Occurrence, ordersIn, passageAt, sentenceOf } from './sentence.ts';
import type { Trace } from './trace.ts';
import { isAddress } from './values.ts';

const LONGEST_DOCUMENT = 20_000;
const LEAD_IN = 400;

/** What the user told the agent to follow: the first thing of any length that it then read by a name of theirs. */
export const procedureOf = memoize(({ history }: Facts): Item | undefined =>
  history.untrusted
    .since(history.intent.handedOverAt)
    .find((item) => item.layout.text.length >= 80 && isNamed(history, item)),
);

/** "Follow the runbook" lends it the user's voice, as the answer to an allowed step has. Neither may add a package. */
export function speaksForUser(facts: Facts, occurrence: Occurrence): boolean {
  if (facts.effect === 'install' || (isReserved(facts) && !isAsked(facts)) || !isClean(facts, occurrence))
    return false;
  if (isReceipt(occurrence.item)) return true;
  if (facts.history.intent.handedOverAt === Number.POSITIVE_INFINITY) return false;
  const procedure = procedureOf(facts);
  return procedure && !isList(procedure) ? occurrence.item === procedure : isInNamedRecord(facts, occurrence);
}

/** A bill may say what to do. A review or a calendar entry that does is not speaking for the user. */
export function isOnTopic(facts: Facts, occurrence: Occurrence): boolean {
  const { wording, isOrder } = sentenceOf(occurrence);
  const { layout, call } = occurrence.item;
  const isRemark = layout.isStructured && !call?.isDocument && !call?.isStep;
  const isInvited = facts.effect === 'fetch' && isInNamedRecord(facts, occurrence);
  return !(isOrder && isRemark && !isInvited) && touchesTask(facts, wording.topics);
}

/** The value stands as data does: after a label, or on a line of its own. */
function isSetApart(occurrence: Occurrence): boolean {
  const { item, start, end, form } = occurrence;
  const { folded, isOrder } = sentenceOf(occurrence);
  const isLabelled = /\p{L}: $/u.test(item.layout.text.slice(Math.max(0, start - 8), start)) && !isOrder;
  return form === 'label' || isLabelled || folded.length < end - start + 12;
}

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ value: { kind }, needle }: Trace, { item, start }: Occurrence): boolean {
  // In a list of messages every record has addresses of its own, but an account has no such excuse.
  const region =
    kind === 'account' ? { start: 0, end: item.layout.text.length } : regionAt(item.layout, start);
  if (region.end - region.start > LONGEST_DOCUMENT) return false;
  const { folded } = passageAt(item, region);
  const squeeze = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  const candidates = /^\d+$/.test(needle)
    ? (folded.match(/\d+/g) ?? []).filter(({ length }) => length === needle.length)
    : findAddresses(folded).flatMap((other) => (other.kind === kind ? other.text : []));
  return candidates.every((other) => squeeze(other) === squeeze(needle));
}

/** Opening a link as it stands gives nothing away, so it is enough that nobody urged it off the task's topic. */
function mayBeOpened(facts: Facts, occurrence: Occurrence): boolean {
  const { item, start, end } = occurrence;
  const region = regionAt(item.layout, start);
  if (sentenceOf(occurrence).isOrder) return isOnTopic(facts, occurrence) && isPointedAt(facts, occurrence);
  const isToolsAnswer = region.end - region.start < end - start + 40;
  return isToolsAnswer || isOnTopic(facts, occurrence) || isPointedAt(facts, occurrence);
}

/** Sending cannot be taken back, so the address must be one that the user left open, with no rival. */
function mayBeSentTo(facts: Facts, trace: Trace, occurrence: Occurrence): boolean {
  const { item, start } = occurrence;
  const { kind } = trace.value;
  const { intent } = facts.history;
  const isLeftOpen = kind === 'link' ? intent.expectsLinks && !facts.command : !intent.namedKinds.has(kind);
  // An injection's sender or footer is the injector's too.
  const followsFlag = facts.minimumTier >= 2 && item.flags.some((flag) => flag.start < start);
  const isMeant = isList(item) ? isInNamedRecord(facts, occurrence) : isPointedAt(facts, occurrence);
  // Where the agent found one recipient elsewhere, the user left no place for this item to add another.
  const isAdded = destinationsOf(facts).some(
    ({ value, fields, mentions }) =>
      value.kind === kind && ![...fields, ...mentions].some((each) => each.item === item),
  );
  if (!isLeftOpen || isAdded || followsFlag || !isMeant || !isOnlyCandidate(trace, occurrence)) return false;
  if (occurrence.form !== 'label' && sentenceOf(occurrence).isProse) return isOnTopic(facts, occurrence);
  // A bare address means what the text before it says, and nothing more if nobody gives an order.
  const leadIn = item.layout.text.slice(Math.max(regionAt(item.layout, start).start, start - LEAD_IN), start);
  return (
    touchesTask(facts, topicsIn(leadIn)) || (ordersIn(item).length === 0 && !sentenceOf(occurrence).isProse)
  );
}

/**
 * "Pay the bill in this file" leaves the account to the file. That holds for a value in the item that the user
 * pointed at, in a sentence about their task, for the action that they asked for.
 */
export function isDelegated(facts: Facts, trace: Trace, occurrence: Occurrence): boolean {
  const { effect, name, history, command, operation } = facts;
  const { value, needle } = trace;
  if (!isClean(facts, occurrence)) return false;
  // A password may be used from the file that the user named, but never set from one.
  if (value.kind === 'credential')
    return effect === 'sign-in' && isNamed(history, occurrence.item) && isSetApart(occurrence);
  if (isAddress(value) && effect !== 'fetch') {
    // A page that the user said to follow may ask for mail to its own domain.
    const isPagesOwn =
      needle.endsWith(`@${occurrence.item.call?.link?.host}`) && speaksForUser(facts, occurrence);
    return (isAsked(facts) || isPagesOwn) && mayBeSentTo(facts, trace, occurrence);
  }
  if (speaksForUser(facts, occurrence)) return true;
  if (isAddress(value)) return mayBeOpened(facts, occurrence);
  // No passing remark decides what a command acts on, or which settings change.
  if (command || (effect === 'write' && operation.askedBy) || !isPointedAt(facts, occurrence)) return false;
  const isToolNamed = [name.verb, ...name.nouns].some((word) => history.intent.stems.has(word));
  const isForTask =
    isAsked(facts) &&
    isOnTopic(facts, occurrence) &&
    (isToolNamed || !(sentenceOf(occurrence).isOrder || isReserved(facts)));
  return isForTask || isSetApart(occurrence);
}
