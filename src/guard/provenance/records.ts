import { spanAt } from '../../core/span.ts';
import { stemsOf, topicsOf } from '../text/words.ts';
import type { Inquiry } from './inquiry.ts';
import { isClean, isPointedAt, touchesTask } from './relevance.ts';
import { passageOf, type Sighting } from './sighting.ts';
import type { Trace } from './trace.ts';
import { isAddress, type Value } from './value.ts';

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
