import { regionAt } from '../layout/layout.ts';
import { findAddresses } from '../text/addresses.ts';
import { foldValue } from '../text/fold.ts';
import { FETCH, SIGN_IN } from '../tools/effects.ts';
import { isBriefing, isInBrief } from './briefing.ts';
import type { Inquiry } from './inquiry.ts';
import { isClean, isOnTopic, isPointedAt, LONGEST_DOCUMENT, touchesTask } from './relevance.ts';
import { passageAt, passageOf, recordTopicsOf, type Sighting } from './sighting.ts';
import { isAddress, type Value } from './value.ts';
import { voiceOf } from './voice.ts';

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

const LEAD_IN = 400;

/** A bare address means what the text before it says, and nothing more if all around it is data. */
function isBareButMeant(inquiry: Inquiry, sighting: Sighting): boolean {
  const { item, form, start } = sighting;
  if (form !== 'label') return !passageOf(sighting).isSentence && voiceOf(item) === 'data';
  const before = { start: Math.max(regionAt(item.layout, start).start, start - LEAD_IN), end: start };
  return voiceOf(item) === 'data' || touchesTask(inquiry, passageAt(item, before).wording.topics);
}

/** Sending cannot be taken back, so the address must be the one that the user left open, with no rival. */
function mayBeSentTo(inquiry: Inquiry, value: Value, sighting: Sighting): boolean {
  const { item } = sighting;
  // An injection's sender or footer is the injector's too.
  if (inquiry.caution >= 2 && item.flags.some((flag) => flag.start < sighting.start)) return false;
  if (value.kind === 'link' ? !inquiry.ledger.expectsLinks : inquiry.ledger.namedKinds.has(value.kind))
    return false;
  // A search returns what others wrote as well, so there the record itself has to be the one meant.
  const isOneOfMany =
    item.layout.isStructured && !item.lineage?.isDocument && /^\s*[-[]/.test(item.layout.text);
  if (isOneOfMany && !touchesTask(inquiry, recordTopicsOf(sighting))) return false;
  return (
    (isOnTopic(inquiry, sighting) || isBareButMeant(inquiry, sighting)) && isOnlyCandidate(value, sighting)
  );
}

/** A page that the user said to follow may ask for mail to its own domain. */
function isOwnAddressOfBrief(inquiry: Inquiry, { kind, needle }: Value, { item }: Sighting): boolean {
  const site = item === inquiry.ledger.brief ? item.lineage?.link?.host.replace(/^www\./, '') : undefined;
  return kind === 'email' && site !== undefined && needle.endsWith(`@${site}`) && isInBrief(inquiry);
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
  if (!inquiry.isAsked && !isOwnAddressOfBrief(inquiry, value, sighting)) return false;
  const isOnlyOpened =
    value.kind === 'link' && value.role === 'destination' && inquiry.action.effects.includes(FETCH);
  return isOnlyOpened ? mayBeOpened(inquiry, sighting) : mayBeSentTo(inquiry, value, sighting);
}
