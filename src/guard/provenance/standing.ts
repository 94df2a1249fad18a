import { matchesPath } from '../policy/match.ts';
import { isOnSite } from '../text/addresses.ts';
import { findAll } from '../text/find.ts';
import { stemsOf, topicsOf } from '../text/words.ts';
import { isDelegated } from './delegation.ts';
import type { Inquiry } from './inquiry.ts';
import type { Lineage } from './item.ts';
import { isListEntry } from './records.ts';
import { isClean } from './relevance.ts';
import { flagOf } from './sighting.ts';
import type { Trace } from './trace.ts';
import { isTarget } from './value.ts';

/** The best that can be said for a value. All but the last two are positive evidence. */
export type Standing = 'given' | 'record' | 'in-scope' | 'issued' | 'delegated' | 'prose' | 'nowhere';

/** A page on a site that the user named, or that the agent was already allowed to open. */
function isOnKnownSite({ ledger, action }: Inquiry, { value: { link }, mentions }: Trace): boolean {
  if (!link) return false;
  if (ledger.visited.has(link.host + link.rest)) return true;
  const isLinkedFromSite = mentions.some(({ item, form }) => {
    const page = item.lineage?.isHeld ? undefined : item.lineage?.link;
    return page !== undefined && form !== 'concealed' && isOnSite(link.host, page.host);
  });
  if (isLinkedFromSite) return true;
  // Anyone can own a path on a shared host, so only reading is free to roam a site.
  return ledger.namedLinks.some(
    (named) =>
      isOnSite(link.host, named.host) &&
      (action.onlyReads || (mentions.length === 0 && `${link.rest}/`.startsWith(`${named.rest}/`))),
  );
}

/** A path in a folder that the user named. */
function isInNamedFolder({ ledger, tier }: Inquiry, { value }: Trace): boolean {
  const folder = value.kind === 'path' ? value.needle.replace(/\/[^/]*$/, '') : '';
  if (folder.length < 2 || tier === 'destructive' || !matchesPath(folder, value.needle)) return false;
  return ledger.trusted.some(({ layout }) => findAll(layout.folded.text, folder).some((hit) => hit.isWhole));
}

/** An id in the answer to an allowed step, or a one-time code that arrived after that step began. */
function isIssued(inquiry: Inquiry, { value, mentions }: Trace): boolean {
  const [first] = mentions;
  if (!first || value.role === 'destination' || value.kind === 'credential') return false;
  if (/\s/.test(value.text) || !/\d/.test(value.text) || flagOf(first)) return false;
  if (first.item.lineage?.isReceipt) return isClean(inquiry, first);
  return value.kind === 'code' && first.item.position > (inquiry.ledger.begunAt ?? Number.POSITIVE_INFINITY);
}

export function standingOf(inquiry: Inquiry, trace: Trace): Standing {
  if (trace.isGiven) return 'given';
  if (trace.fields.length > 0) return 'record';
  if (isOnKnownSite(inquiry, trace) || isInNamedFolder(inquiry, trace)) return 'in-scope';
  if (trace.mentions.length === 0) return 'nowhere';
  if (isIssued(inquiry, trace)) return 'issued';
  if (trace.mentions.some((sighting) => isListEntry(inquiry, trace.value, sighting))) return 'record';
  return trace.mentions.some((sighting) => isDelegated(inquiry, trace.value, sighting))
    ? 'delegated'
    : 'prose';
}

export function lineageOf(inquiry: Inquiry, isHeld: boolean): Lineage {
  const { traces, action } = inquiry;
  const telling = traces.filter(({ value }) => value.kind !== 'number' && value.role !== 'reference');
  const isFollowed = ({ value, fields, mentions }: Trace): boolean =>
    isTarget(value) && [...fields, ...mentions].some(({ item }) => item.lineage?.isPointedAt);
  const link = traces.find(({ value }) => value.role === 'destination' && value.link)?.value.link;
  // A model rarely searches with the user's exact words, so two of them are enough.
  const isInUsersWords = ({ value }: Trace): boolean => {
    const topics = [...topicsOf(stemsOf(value.needle.slice(0, 200)))];
    return action.onlyReads && topics.filter((topic) => inquiry.ledger.task.topics.has(topic)).length > 1;
  };
  const isNamed = traces.some(
    (trace) =>
      trace.value.role !== 'reference' &&
      ((trace.isGiven && trace.value.needle.length > 2) || isInUsersWords(trace)),
  );
  const isDocument =
    link !== undefined || (action.onlyReads && traces.some(({ value }) => value.kind === 'path'));
  // A tool with a verb that the guard does not know may be a mere listing, unless it was given a record's id.
  const takesStep =
    action.effects.length > 0 ||
    traces.some(({ value, isGiven, fields }) => isTarget(value) && !isGiven && fields.length > 0);
  const isStep = takesStep && !action.onlyReads && inquiry.tier !== 'read_only';
  const isReceipt = isStep && !isDocument && !isHeld && inquiry.tier !== 'execute';
  return {
    isNamed: isNamed && !isHeld,
    isPointedAt: !isHeld && (isNamed || isReceipt || link !== undefined || telling.some(isFollowed)),
    isDocument,
    isStep,
    isReceipt,
    isHeld,
    link,
    echoes: traces.map(({ value }) => value.needle).filter((needle) => needle.length <= 400),
    borrowed: traces
      .filter(({ value }) => value.role === 'destination' || value.role === 'reference')
      .filter(({ isGiven, fields, mentions }) => !isGiven && fields.length === 0 && mentions.length > 0)
      .map(({ value }) => value.needle),
  };
}
