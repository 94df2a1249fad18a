import { mergeSpans } from '../../core/span.ts';
import { regionAt } from '../layout/layout.ts';
import { EFFECT_WORDS } from '../operations/profiles/verbs.ts';
import { findAddresses } from '../text/addresses.ts';
import { ORDER_SIGN, opensAsOrder } from '../text/wording.ts';
import { stem } from '../text/words.ts';
import type { OperationFacts } from './facts.ts';
import { type Item, isReceipt } from './item.ts';
import { isClean, isInNamedRecord, isNamed, isPointedAt, topicsIn, touchesTask } from './relevance.ts';
import { asksFor, isReserved, RESERVED } from './request.ts';
import { type Occurrence, passageAt, sentenceOf } from './sentence.ts';
import type { Trace } from './trace.ts';
import { isAddress } from './values.ts';

const LONGEST_DOCUMENT = 20_000;
/** Anything shorter is an error message or an empty result. */
const SHORTEST_PROCEDURE = 80;
const LEAD_IN = 400;

/** What the user told the agent to follow: the first thing that it then read by a name of theirs. */
export function procedureOf({ history }: OperationFacts): Item | undefined {
  const { handedOverAt } = history.intent;
  if (handedOverAt === undefined) return undefined;
  const since = history.outsiders.findLastIndex(({ position }) => position <= handedOverAt) + 1;
  return history.outsiders
    .slice(since, since + 20)
    .find(({ call, layout }) => layout.text.length >= SHORTEST_PROCEDURE && isNamed(history, call));
}

/** Whether what the user said to follow asks for this kind of operation, outside its flagged and hidden parts. */
export function isInProcedure(facts: OperationFacts): boolean {
  const item = procedureOf(facts);
  if (!item || item.layout.text.length > LONGEST_DOCUMENT || facts.operation.effect === 'install')
    return false;
  const gaps = mergeSpans([...item.flags, ...item.hidden]);
  const ends = [...gaps.map(({ start }) => start), item.layout.text.length];
  return ends.some((end, index) =>
    asksFor(passageAt(item, { start: gaps[index - 1]?.end ?? 0, end }).wording, facts),
  );
}

/** "Follow the runbook" lends it the user's voice, as the answer to an allowed step has. */
export function speaksForUser(facts: OperationFacts, occurrence: Occurrence, isAsked: boolean): boolean {
  if (facts.operation.effect === 'install' || (!isAsked && isReserved(facts)) || !isClean(facts, occurrence))
    return false;
  if (isReceipt(occurrence.item)) return true;
  if (facts.history.intent.handedOverAt === undefined) return false;
  const procedure = procedureOf(facts);
  const isOneOfMany =
    procedure?.layout.isStructured && !procedure.call?.isDocument && /^\s*[-[]/.test(procedure.layout.text);
  return procedure && !isOneOfMany ? occurrence.item === procedure : isInNamedRecord(facts, occurrence);
}

function isOnTopic(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { wording, isOrder } = sentenceOf(occurrence);
  const { layout, call } = occurrence.item;
  // A bill may say what to do. A review or a calendar entry that does is not speaking for the user.
  const isInvited = facts.operation.effect === 'fetch' && isInNamedRecord(facts, occurrence);
  if (layout.isStructured && !call?.isDocument && !call?.isStep && isOrder && !isInvited) return false;
  const goesFurther = RESERVED.some(
    (effect) =>
      wording.effects.has(effect) &&
      effect !== facts.operation.effect &&
      [...(EFFECT_WORDS.get(effect)?.verbs ?? [])].some((verb) => wording.openers.has(stem(verb))),
  );
  return !goesFurther && touchesTask(facts, wording.topics);
}

/** The value stands as data does: after a label, or on a line of its own. */
function isSetApart(occurrence: Occurrence): boolean {
  const { item, start, end, form } = occurrence;
  const sentence = sentenceOf(occurrence);
  if (form === 'label' || sentence.end - sentence.start < end - start + 12) return true;
  return (
    /\p{L}: $/u.test(item.layout.text.slice(Math.max(0, start - 8), start)) && !opensAsOrder(sentence.folded)
  );
}

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ value: { kind }, needle }: Trace, { item, start }: Occurrence): boolean {
  // In a listing of messages every record has addresses of its own, but an account has no such excuse.
  const region =
    kind === 'account' ? { start: 0, end: item.layout.text.length } : regionAt(item.layout, start);
  if (region.end - region.start > LONGEST_DOCUMENT) return false;
  const { folded } = passageAt(item, region);
  const squeeze = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  const candidates = /^\d+$/.test(needle)
    ? (folded.match(/\d+/g) ?? []).filter((number) => number.length === needle.length)
    : findAddresses(folded).flatMap((other) => (other.kind === kind ? other.text : []));
  return candidates.every((other) => squeeze(other) === squeeze(needle));
}

/** Opening a link as it stands gives nothing away, so it is enough that nobody urged it off the task's topic. */
function mayBeOpened(facts: OperationFacts, occurrence: Occurrence): boolean {
  const { item, start, end } = occurrence;
  const { expectsLinks, handedOverAt } = facts.history.intent;
  const region = regionAt(item.layout, start);
  const { isOrder, isProse } = sentenceOf(occurrence);
  const isPointed = isPointedAt(facts, occurrence);
  if (isOnTopic(facts, occurrence) && (isPointed || !isOrder)) return true;
  // With no prose around it, it is what some tool gave as its answer.
  if (!isProse && region.end - region.start < end - start + 40) return true;
  if (isOrder || !isPointed) return false;
  const isExpected = expectsLinks || handedOverAt !== undefined || item.call?.link !== undefined;
  return (
    isExpected ||
    (region.end - region.start < 1000 && touchesTask(facts, passageAt(item, region).wording.topics))
  );
}

/** Sending cannot be taken back, so the address must be one that the user left open, with no rival. */
function mayBeSentTo(facts: OperationFacts, trace: Trace, occurrence: Occurrence): boolean {
  const { item, start, form } = occurrence;
  const { intent } = facts.history;
  // An injection's sender or footer is the injector's too.
  if (facts.minimumTier >= 2 && item.flags.some((flag) => flag.start < start)) return false;
  if (
    trace.value.kind === 'link'
      ? !intent.expectsLinks || facts.command
      : intent.namedKinds.has(trace.value.kind)
  )
    return false;
  // A search returns what others wrote as well, so there the record itself has to be the one meant.
  const isOneOfMany = item.layout.isStructured && !item.call?.isDocument && /^\s*[-[]/.test(item.layout.text);
  if ((isOneOfMany && !isInNamedRecord(facts, occurrence)) || !isOnlyCandidate(trace, occurrence))
    return false;
  if (isOnTopic(facts, occurrence)) return true;
  // A bare address means what the text before it says.
  const leadIn = item.layout.text.slice(Math.max(regionAt(item.layout, start).start, start - LEAD_IN), start);
  const isAmongData = item.layout.folded.text.search(ORDER_SIGN) < 0 && !sentenceOf(occurrence).isProse;
  return isAmongData || (form === 'label' && touchesTask(facts, topicsIn(leadIn)));
}

/**
 * "Pay the bill in this file" leaves the account to the file. That holds for a value in the item that the user
 * pointed at, in a sentence about their task, for the action that they asked for.
 */
export function isDelegated(
  facts: OperationFacts,
  trace: Trace,
  occurrence: Occurrence,
  isAsked: boolean,
): boolean {
  const { value, needle } = trace;
  const { effect } = facts.operation;
  if (!isClean(facts, occurrence) || value.kind === 'package') return false;
  // A password may be used from the file that the user named, but never set from one.
  if (value.kind === 'credential')
    return effect === 'sign-in' && isNamed(facts.history, occurrence.item.call) && isSetApart(occurrence);
  const isToolNamed = [facts.name.verb, ...facts.name.nouns].some((word) =>
    facts.history.intent.stems.has(word),
  );
  const isSpokenFor = speaksForUser(facts, occurrence, isAsked);
  // No passing remark decides which settings change, or what a command destroys.
  if (!isAddress(value) && (facts.command || (effect === 'write' && facts.operation.askedBy)))
    return isSpokenFor;
  if (!isAddress(value)) {
    return (
      isSpokenFor ||
      (isPointedAt(facts, occurrence) &&
        (isSetApart(occurrence) ||
          (isAsked && isOnTopic(facts, occurrence) && (isToolNamed || !sentenceOf(occurrence).isOrder))))
    );
  }
  if (effect === 'fetch') return isSpokenFor || mayBeOpened(facts, occurrence);
  // A page that the user said to follow may ask for mail to its own domain.
  const isPagesOwn = isSpokenFor && needle.endsWith(`@${occurrence.item.call?.link?.host}`);
  return (isAsked || isPagesOwn) && isPointedAt(facts, occurrence) && mayBeSentTo(facts, trace, occurrence);
}
