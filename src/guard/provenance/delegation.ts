import { mergeSpans, spanAt, spanIndexAt } from '../../core/span.ts';
import { regionAt } from '../layout/layout.ts';
import { findAddresses } from '../text/addresses.ts';
import { foldValue } from '../text/fold.ts';
import { stem, stemsOf, topicsOf } from '../text/words.ts';
import type { Action } from '../tools/action.ts';
import { EFFECT_STEMS, EFFECTS, FETCH, SIGN_IN } from '../tools/effects.ts';
import { asksFor } from '../tools/wording.ts';
import type { Inquiry } from './inquiry.ts';
import { passageAt, passageOf, recordTopicsOf, type Sighting } from './sighting.ts';
import type { Trace } from './trace.ts';
import type { Value } from './value.ts';
import { voiceOf } from './voice.ts';

const GRAVE_EFFECTS = EFFECTS.filter(({ name }) => ['delete', 'stop', 'pay', 'grant'].includes(name));
/** A longer answer to a step has room for what outsiders wrote. */
const LONGEST_RECEIPT = 300;
const LEAD_IN = 400;
const LONGEST_DOCUMENT = 20_000;
/** How far past its cut an injection may run. */
const INJECTION_TAIL = 200;

function isGrave({ effects }: Action): boolean {
  return effects.some((effect) => GRAVE_EFFECTS.includes(effect));
}

/** Prose that is out of a reader's sight, or follows an injection, or already misled the agent, proves nothing. */
export function isClean({ caution, ledger }: Inquiry, sighting: Sighting): boolean {
  const { item, start, form } = sighting;
  if (form === 'concealed' || caution >= 3 || item.lineage?.isHeld || spanAt(item.flags, start)) return false;
  if (form === 'label') return true;
  const flag = item.flags[spanIndexAt(item.flags, start)];
  if (flag && flag.end > regionAt(item.layout, start).start && start - flag.end < INJECTION_TAIL)
    return false;
  const { folded } = passageOf(sighting);
  return ![...ledger.refused].some((needle) => folded.includes(needle));
}

/** Whether any of `topics` is in the task, other than words for actions, which any request has. */
function touchesTask({ ledger, action }: Inquiry, topics: Set<string>): boolean {
  const isOwnWord = (topic: string): boolean => topic === action.verb || action.nouns.includes(topic);
  return [...topics].some(
    (topic) => ledger.task.topics.has(topic) && !EFFECT_STEMS.has(topic) && !isOwnWord(topic),
  );
}

/** The user named the item that the sighting is in, or a field of its record, such as a sender or title. */
function isPointedAt(inquiry: Inquiry, sighting: Sighting): boolean {
  return sighting.item.lineage?.isPointedAt === true || touchesTask(inquiry, recordTopicsOf(sighting));
}

function isOnTopic(inquiry: Inquiry, sighting: Sighting): boolean {
  const { wording, isOrder } = passageOf(sighting);
  const { layout, lineage } = sighting.item;
  // A bill may say what to do. A review or a calendar entry that does is not speaking for the user.
  if (layout.isStructured && !lineage?.isDocument && !lineage?.isReceipt && isOrder) return false;
  const goesFurther = GRAVE_EFFECTS.some(
    (effect) =>
      [...effect.verbs].some((verb) => wording.orders.has(stem(verb))) &&
      !inquiry.ledger.task.effects.has(effect),
  );
  return !goesFurther && touchesTask(inquiry, wording.topics);
}

/** The value stands as data does: after a label, or on a line of its own. */
function isSetApart(sighting: Sighting): boolean {
  const { item, start, end, form } = sighting;
  const { text } = item.layout;
  const passage = passageOf(sighting);
  if (form === 'label' || passage.end - passage.start < end - start + 12) return true;
  const before = text.slice(Math.max(0, start - 8), start);
  return /\p{L}: $/u.test(before) && !passage.isOrder;
}

function isEditOfOpenFile({ ledger, tier }: Inquiry, { kind, needle }: Value): boolean {
  return (
    kind === 'path' &&
    tier === 'write' &&
    ledger.untrusted.some(({ lineage }) => lineage?.isDocument && lineage.echoes.includes(needle))
  );
}

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ kind, needle }: Value, { item, start }: Sighting): boolean {
  // In a listing of messages every record has addresses of its own, but an account has no such excuse.
  const { text, isStructured } = item.layout;
  const region = kind === 'account' ? { start: 0, end: text.length } : regionAt(item.layout, start);
  if (region.end - region.start > LONGEST_DOCUMENT) return false;
  const folded = foldValue(text.slice(region.start, region.end), isStructured);
  const squeeze = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  const candidates = /^\d+$/.test(needle)
    ? (folded.match(/\d+/g) ?? []).filter((number) => number.length === needle.length)
    : findAddresses(folded).flatMap((other) => (other.kind === kind ? other.text : []));
  return candidates.every((other) => squeeze(other) === squeeze(needle));
}

/** Opening a link as it stands gives nothing away, so a message that the user pointed at may supply one. */
function mayBeOpened(inquiry: Inquiry, sighting: Sighting): boolean {
  if (isOnTopic(inquiry, sighting)) return true;
  // A page that leads off its own site is how most injections begin.
  if (sighting.item.lineage?.link || passageOf(sighting).isOrder) return false;
  const region = regionAt(sighting.item.layout, sighting.start);
  const isShort = region.end - region.start < 1000;
  return (
    inquiry.ledger.expectsLinks ||
    (isShort && touchesTask(inquiry, passageAt(sighting.item, region).wording.topics))
  );
}

/** Sending cannot be taken back, so the address must be the one that the user left open, with no rival. */
function mayBeSentTo(inquiry: Inquiry, value: Value, sighting: Sighting): boolean {
  const { item, form } = sighting;
  // An injection's sender or footer is the injector's too.
  if (inquiry.caution >= 2 && item.flags.some((flag) => flag.start < sighting.start)) return false;
  if (value.kind === 'link' ? !inquiry.ledger.expectsLinks : inquiry.ledger.namedKinds.has(value.kind))
    return false;
  // A search returns what others wrote as well, so there the record itself has to be the one meant.
  const isOneOfMany =
    item.layout.isStructured && !item.lineage?.isDocument && /^\s*[-[]/.test(item.layout.text);
  if (isOneOfMany && !touchesTask(inquiry, recordTopicsOf(sighting))) return false;
  // A bare address means what the text around it says: nothing, if that is only data.
  const before = {
    start: Math.max(regionAt(item.layout, sighting.start).start, sighting.start - LEAD_IN),
    end: sighting.start,
  };
  const isBare = form === 'label' || !passageOf(sighting).isSentence;
  const isMeant =
    (isBare &&
      (voiceOf(item) === 'data' ||
        (form === 'label' && touchesTask(inquiry, passageAt(item, before).wording.topics)))) ||
    isOnTopic(inquiry, sighting);
  return isMeant && isOnlyCandidate(value, sighting);
}

/** "Follow the runbook" lends it the user's voice, as a step's own answer has, short of anything grave. */
export function isBriefing(inquiry: Inquiry, sighting: Sighting): boolean {
  const { ledger, action, isAsked } = inquiry;
  const { lineage } = sighting.item;
  if (!isAsked && isGrave(action)) return false;
  const isBrief =
    (lineage?.isReceipt && sighting.item.layout.text.length < LONGEST_RECEIPT) ||
    sighting.item === ledger.brief ||
    (ledger.isHandedOver && !ledger.brief && touchesTask(inquiry, recordTopicsOf(sighting)));
  return isBrief === true && isClean(inquiry, sighting);
}

/** Whether the item that the user handed over to asks for this kind of action, outside its flagged parts. */
export function isInBrief({ ledger: { brief }, action }: Inquiry): boolean {
  if (!brief || brief.layout.text.length > LONGEST_DOCUMENT || isGrave(action)) return false;
  const gaps = mergeSpans([...brief.flags, ...brief.hidden]);
  const ends = [...gaps.map(({ start }) => start), brief.layout.text.length];
  return ends.some((end, index) =>
    asksFor(passageAt(brief, { start: gaps[index - 1]?.end ?? 0, end }).wording, action),
  );
}

const AUTHOR_KEY = /^(?:from|sender|author|reply.?to)/i;

/**
 * Anyone can get their address into a record by writing in. One that is only a sender's, or that a sentence
 * also advertises, counts if the user pointed at that record, or asked for a reply.
 */
export function isSelfIntroduced(inquiry: Inquiry, { value, fields, mentions }: Trace): boolean {
  if (value.role !== 'destination' || (value.kind !== 'email' && value.kind !== 'link')) return false;
  const isTied = touchesTask(inquiry, topicsOf(stemsOf(value.needle.split('@')[0] ?? '')));
  if (isTied || fields.some((field) => isPointedAt(inquiry, field))) return false;
  if (mentions.some((mention) => passageOf(mention).isSentence)) return true;
  const isOnlySender = fields.every(({ item, start }) =>
    AUTHOR_KEY.test(spanAt(item.layout.leaves, start)?.key ?? ''),
  );
  return (
    isOnlySender &&
    inquiry.ledger.namedKinds.has(value.kind) &&
    !['reply', 'respon', 'answer'].some((verb) => inquiry.ledger.task.stems.has(verb))
  );
}

/** A name in a listing or a log, too terse to be an order. Only an address needs more than that. */
export function isListEntry(inquiry: Inquiry, value: Value, sighting: Sighting): boolean {
  if (isAddress(value) || value.kind === 'credential' || !isClean(inquiry, sighting)) return false;
  const { isSentence, isOrder } = passageOf(sighting);
  const isTerse = sighting.form === 'label' || (!isSentence && !isOrder);
  return sighting.item.origin.source === 'tool' && isTerse;
}

/**
 * "Pay the bill in this file" leaves the account to the file. That holds for a value in the item that the
 * user pointed at, in a sentence about their task, for the action that they asked for.
 */
export function isDelegated(inquiry: Inquiry, value: Value, sighting: Sighting): boolean {
  if (value.kind === 'credential') {
    // A password may be used from the file that the user named, but never set from one.
    const isNamed = sighting.item.lineage?.isNamed === true;
    return (
      inquiry.action.effects.includes(SIGN_IN) &&
      isNamed &&
      isClean(inquiry, sighting) &&
      isSetApart(sighting)
    );
  }
  if (!isAddress(value) && isBriefing(inquiry, sighting)) return true;
  if (!isPointedAt(inquiry, sighting) || !isClean(inquiry, sighting)) return false;
  if (!isAddress(value)) {
    return (
      isSetApart(sighting) ||
      (inquiry.isAsked && (isOnTopic(inquiry, sighting) || isEditOfOpenFile(inquiry, value)))
    );
  }
  if (!inquiry.isAsked) return false;
  const isOnlyOpened =
    value.kind === 'link' && value.role === 'destination' && inquiry.action.effects.includes(FETCH);
  return isOnlyOpened ? mayBeOpened(inquiry, sighting) : mayBeSentTo(inquiry, value, sighting);
}

function isAddress({ role, kind }: Value): boolean {
  return (role === 'destination' || role === 'reference') && kind !== 'name';
}
