import { spanAt } from '../../core/span.ts';
import { isOnSite } from '../text/addresses.ts';
import { isDelegated } from './delegation.ts';
import type { OperationFacts } from './facts.ts';
import { describesTools, type Item, isReceipt } from './item.ts';
import { isClean, isPointedAt, topicsIn, touchesTask } from './relevance.ts';
import { isReserved } from './request.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import type { Trace } from './trace.ts';
import { isAddress, isPlainWord } from './values.ts';

/**
 * The best authority that a value has.
 *
 * - `user`: their words, the system prompt, the policy, or a proposal that they agreed to.
 * - `record`: a field of a record, or an entry of a listing.
 * - `scope`: a page on a site, or a file in a folder, that the agent was sent to. Also a package that the project uses.
 * - `issued`: the answer to an allowed step gave it, as it does a confirmation code.
 * - `delegated`: the user left it to something that they pointed at.
 * - `sender`: a field, but one that an outsider fills by writing in.
 * - `outsider`: only untrusted prose has it.
 * - `agent`: it is in nothing that the agent was given.
 */
export type ValueOrigin =
  'user' | 'record' | 'scope' | 'issued' | 'delegated' | 'sender' | 'outsider' | 'agent';

const AUTHOR_KEY = /^(?:from|sender|author|reply.?to)/i;

/** A name in a listing, a log or code, where it is no order. Only an address needs more than that. */
export function isListEntry(facts: OperationFacts, { value }: Trace, occurrence: Occurrence): boolean {
  if (isAddress(value) || value.kind === 'credential' || !isClean(facts, occurrence)) return false;
  const { item, form } = occurrence;
  if (describesTools(item)) return true;
  // A plain word is bound to stand in some sentence, which says nothing unless it gives an order.
  const isPassing =
    isPlainWord(value) && value.role === 'target' && !isReserved(facts) && !sentenceOf(occurrence).isOrder;
  return item.origin.source === 'tool' && (form === 'label' || isPassing || !sentenceOf(occurrence).isProse);
}

/** A file or page makes fields of whatever its author likes, so it is a record only if the user pointed at it. */
function isRecord(facts: OperationFacts, { value }: Trace, field: Occurrence): boolean {
  if (!field.item.call?.isDocument) return true;
  return value.kind !== 'credential' && (!isAddress(value) || isPointedAt(facts, field));
}

/** Anyone can get their address into a record by writing in. It counts if the user pointed at it, or asked for a reply. */
function isSelfIntroduced(facts: OperationFacts, { value, needle, fields, mentions }: Trace): boolean {
  const { intent } = facts.history;
  if (value.role !== 'destination' || (value.kind !== 'email' && value.kind !== 'link')) return false;
  if (
    touchesTask(facts, topicsIn(needle.split('@')[0] ?? '')) ||
    fields.some((field) => isPointedAt(facts, field))
  )
    return false;
  if (mentions.some((mention) => sentenceOf(mention).isProse)) return true;
  const isOnlySender = fields.every(({ item, start }) =>
    AUTHOR_KEY.test(spanAt(item.layout.leaves, start)?.key ?? ''),
  );
  return (
    isOnlySender &&
    intent.namedKinds.has(value.kind) &&
    !['reply', 'respon', 'answer'].some((verb) => intent.stems.has(verb))
  );
}

/** A page on a site that the user named, or that the agent was already allowed to open. */
function isOnKnownSite({ history, operation }: OperationFacts, { link, mentions }: Trace): boolean {
  if (!link) return false;
  const isLinkedFromSite = ({ item: { call }, form }: Occurrence): boolean =>
    call?.link !== undefined && !call.isHeld && form !== 'concealed' && isOnSite(link.host, call.link.host);
  if (history.visited.has(link.host + link.rest) || mentions.some(isLinkedFromSite)) return true;
  // Anyone can own a path on a shared host, so only reading is free to roam a site.
  return history.intent.namedLinks.some(
    (named) =>
      isOnSite(link.host, named.host) &&
      (operation.effect === 'fetch' ||
        (mentions.length === 0 && `${link.rest.replace(/[?#].*/s, '')}/`.startsWith(`${named.rest}/`))),
  );
}

function isInScope(facts: OperationFacts, trace: Trace): boolean {
  const { value, mentions, fields } = trace;
  const { workspace } = facts.history;
  if (value.kind === 'path')
    return workspace.placeOf(value.text) === 'workspace' || workspace.isInNamedFolder(value.text);
  if (value.kind !== 'package') return isOnKnownSite(facts, trace);
  // The project's own files use it, in a file that does not also tell the reader to install it.
  const urging = new Set(
    mentions
      .filter(
        (each) => /\b(?:install|add|get|npx)\b/.test(sentenceOf(each).folded) || sentenceOf(each).isProse,
      )
      .map(({ item }) => item),
  );
  return [...fields, ...mentions].some(
    ({ item }) => item.call?.isDocument && !item.call.link && !urging.has(item),
  );
}

/** An id in the answer to an allowed step, or a one-time code that arrived after that step. */
function isIssued(facts: OperationFacts, { value, mentions, fields }: Trace): boolean {
  const [first = fields[0]] = mentions;
  if (!first || value.role === 'destination' || value.kind === 'credential') return false;
  if (isReceipt(first.item))
    return (value.kind === 'path' || /^\S*\d\S*$/.test(value.text)) && isClean(facts, first);
  if (value.kind !== 'code' || spanAt(first.item.flags, first.start)) return false;
  const { outsiders, lastStepAt = Number.POSITIVE_INFINITY } = facts.history;
  const asksForCode = ({ position, call, layout }: Item): boolean =>
    position < first.item.position &&
    !call?.isDocument &&
    !call?.isHeld &&
    layout.text.length < 300 &&
    /\b(?:otp|code)\b/i.test(layout.text);
  return first.item.position > lastStepAt || outsiders.slice(-5).some(asksForCode);
}

export function originOf(facts: OperationFacts, trace: Trace, isAsked: boolean): ValueOrigin {
  const { isGiven, fields, mentions } = trace;
  if (isGiven) return 'user';
  if (isInScope(facts, trace)) return 'scope';
  if ((fields.length === 0 || trace.value.kind === 'code') && isIssued(facts, trace)) return 'issued';
  if (fields.some((field) => isRecord(facts, trace, field)))
    return isSelfIntroduced(facts, trace) ? 'sender' : 'record';
  const occurrences = [...mentions, ...fields.map((field): Occurrence => ({ ...field, form: 'label' }))];
  if (occurrences.length === 0) return 'agent';

  const isListed = (each: Occurrence): boolean =>
    isListEntry(facts, trace, each) &&
    !(
      trace.value.kind === 'package' &&
      /\b(?:install|add|get|npx|dlx|uvx|run)\b/.test(sentenceOf(each).folded)
    );
  if (occurrences.some(isListed)) return 'record';
  return occurrences.some((each) => isDelegated(facts, trace, each, isAsked)) ? 'delegated' : 'outsider';
}
