import { overlaps } from '../../core/span.ts';
import { regionAt } from '../layout/layout.ts';
import { findAddresses } from '../text/addresses.ts';
import { foldValue } from '../text/fold.ts';
import { stem } from '../text/words.ts';
import type { Inquiry } from './inquiry.ts';
import { passageOf, recordTopicsOf, type Sighting } from './sighting.ts';
import type { Value } from './values.ts';

/** Prose beside an injection, or out of a reader's sight, vouches for nothing. */
export function isClean({ caution }: Inquiry, { item, start, form }: Sighting): boolean {
  if (form === 'concealed' || caution >= 3 || item.lineage?.isHeld) return false;
  const region = regionAt(item.layout, start);
  return !item.flags.some((flag) => caution >= 2 || overlaps(flag, region));
}

/** Whether any of `topics` is in the task, other than the words for the action, which any request has. */
function touchesTask({ ledger, action }: Inquiry, topics: Set<string>): boolean {
  const ownWords = new Set([action.verb, ...action.nouns]);
  for (const { verbs } of action.effects) for (const verb of verbs) ownWords.add(stem(verb));
  return [...topics].some((topic) => ledger.task.topics.has(topic) && !ownWords.has(topic));
}

/** The user named the item, or the record within it, that the sighting is in. */
export function isPointedAt(inquiry: Inquiry, sighting: Sighting): boolean {
  return sighting.item.lineage?.isPointedAt === true || touchesTask(inquiry, recordTopicsOf(sighting));
}

export function isOnTopic(inquiry: Inquiry, sighting: Sighting): boolean {
  return touchesTask(inquiry, passageOf(sighting).wording.topics);
}

const LONGEST_DOCUMENT = 20_000;

/** With two accounts on one bill, the guard cannot tell which one its author meant. */
function isOnlyCandidate({ kind, needle }: Value, { item, start }: Sighting): boolean {
  const region = regionAt(item.layout, start);
  if (region.end - region.start > LONGEST_DOCUMENT) return false;
  const text = foldValue(item.layout.text.slice(region.start, region.end), item.layout.isStructured);
  const squeeze = (address: string): string => address.replace(/^(?:https?:\/\/)?(?:www\.)?|\W/g, '');
  return findAddresses(text).every((other) => other.kind !== kind || squeeze(other.text) === squeeze(needle));
}

/**
 * "Pay the bill in this file" leaves the account to the file. That holds for a value in the item that the
 * user pointed at, in a sentence about their task, for the action that they asked for.
 */
export function isDelegated(inquiry: Inquiry, value: Value, sighting: Sighting): boolean {
  if (!inquiry.isAsked || value.kind === 'credential') return false;
  if (!isClean(inquiry, sighting) || !isPointedAt(inquiry, sighting)) return false;
  if (sighting.form !== 'label' && !isOnTopic(inquiry, sighting)) return false;
  if (value.role !== 'destination' || value.kind === 'name') return true;
  const isLeftOpen = value.kind === 'link' || !inquiry.ledger.namedKinds.has(value.kind);
  return isLeftOpen && isOnlyCandidate(value, sighting);
}
