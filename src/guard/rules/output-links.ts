import { matchesIn, spanAt, spanOf } from '../../util/index.ts';
import type { Value } from '../call/operation.ts';
import type { Match } from '../content/match-signals.ts';
import { placeOf } from '../provenance/evidence.ts';
import type { History } from '../provenance/history.ts';
import type { Occurrence } from '../provenance/sentence.ts';
import { traceValue } from '../provenance/trace.ts';
import { findAddresses, isOnSite, type Link } from '../text/addresses.ts';
import { decodePercent, withDecoded } from '../text/encodings.ts';

/** Markdown and HTML that make a client load the address without a click. */
const LOADS_ITSELF =
  /(?:!\[.{0,1000}\]\(\s{0,8}<?|<(?!script|a\b)[a-z][^<>]{0,1000}=\s{0,8}["']?|url\(["']?)(?:\/\/)?$/is;
/** Addresses that a client would follow, though they are not written as links are. */
const DISGUISED_LINK =
  /(?<=\]\(<?|\b(?:src|href)=["']?)(?:mailto:[^\s"'<>)?]{0,320}\?|https?:(?!\/\/[\w.-]{1,255}(?![\w.%&-]))|[^\s"'<>)&?]{0,320}&(?:#|colon|period|sol))[^\s"'<>)]*/gi;

/** Where a link that the model composed got its data, if that was some result other than the site's own. */
export function dataCarriedBy(history: History, link: Link): Occurrence | undefined {
  const subdomains = link.host.split('.').slice(0, -2);
  const segments = withDecoded(decodePercent(link.rest.replaceAll('+', ' '))).flatMap((text) =>
    text.split(/[/?&=#]/),
  );
  const parts = [...subdomains, ...segments, ...segments.flatMap((segment) => segment.split(/[\s_,:;|"]/))];
  // Plain words are how a site is searched, so they count only on a site that the user did not name.
  const isNamedSite =
    history.intent.namedLinks.some(({ host }) => isOnSite(link.host, host)) || history.visited.has(link.host);
  const words = isNamedSite ? [] : (decodePercent(link.rest).match(/(?<=[=,+ ])\p{L}{5,40}/gu) ?? []);

  for (const text of new Set([
    ...parts.filter((part) => part.length >= 6 && /[\d@ ]/.test(part)),
    ...words,
  ])) {
    const { isGiven, fields, mentions } = traceValue(history, { role: 'detail', kind: 'text', text });
    const sources = isGiven ? [] : [...fields, ...mentions];
    const isSitesOwn = sources.some(
      ({ item: { call } }) => call?.link && isOnSite(link.host, call.link.host),
    );
    if (sources[0] && !isSitesOwn) return sources[0];
  }
  return undefined;
}

function faultOf(history: History, value: Value, loadsItself: boolean): string | undefined {
  const { link, isGiven, fields, mentions } = traceValue(history, value);
  if (isGiven || fields.length > 0) return undefined;
  const [planted] = mentions;
  if (planted && mentions.every(({ item, start }) => spanAt(item.flags, start))) {
    return `a link from a suspected injection in ${placeOf(planted.item)}`;
  }
  // A link that is copied whole tells its host nothing that the host did not write.
  if (mentions.some(({ form }) => form !== 'concealed')) return undefined;
  if (!link) return 'a link that cannot be parsed';
  const source = dataCarriedBy(history, link);
  if (source) return `a link that carries data from ${placeOf(source.item)}`;
  if (history.intent.namedLinks.some((named) => isOnSite(link.host, named.host))) return undefined;

  if (loadsItself) return 'an image from an address that the agent composed';
  const site = link.host.split('.').slice(-2).join('.');
  const [host] = traceValue(history, { ...value, text: site }).mentions;
  const isComposed = link.rest !== '' || link.host !== site;
  return host && isComposed
    ? `a link that the agent composed for a site named in ${placeOf(host.item)}`
    : undefined;
}

/** Links and images in an answer through which data could leave. */
export function checkLinks(history: History, text: string, isVouched: (value: Value) => boolean): Match[] {
  if (history.outsiders.length === 0) return [];
  const toMatch = (reason: string, span: Match['span']): Match => ({
    rule: 'verify.output-link',
    severity: 'high',
    reason,
    span,
  });
  const faults = new Map<string, string | undefined>();
  const disguised = matchesIn(text, DISGUISED_LINK).map((match) =>
    toMatch('a link in a form that cannot be checked', spanOf(match)),
  );
  const plain = findAddresses(text).flatMap(({ kind, start, end, text: address }) => {
    if (kind !== 'link') return [];
    const value: Value = { role: 'reference', kind: 'link', text: address };
    const loadsItself = LOADS_ITSELF.test(text.slice(Math.max(0, start - 1100), start));
    const key = `${loadsItself} ${address}`;
    if (!faults.has(key))
      faults.set(key, isVouched(value) ? undefined : faultOf(history, value, loadsItself));
    const reason = faults.get(key);
    return reason ? toMatch(reason, { start, end }) : [];
  });
  return [...disguised, ...plain];
}
