import { matchesIn, spanAt, spanOf } from '../../util/index.ts';
import type { Value } from '../call/index.ts';
import type { SignalMatch } from '../content/index.ts';
import { describeSource, type Occurrence, type SessionHistory, traceValue } from '../provenance/index.ts';
import { decodePercent, findAddresses, isSameSite, type ParsedLink, withDecoded } from '../text/index.ts';

/** Markdown and HTML that make a client load the address without a click. */
const LOADS_ITSELF =
  /(?:!\[.{0,1000}\]\(\s{0,8}<?|<(?!script|a\b)[a-z][^<>]{0,1000}=\s{0,8}["']?|url\(["']?)(?:\/\/)?$/is;
/** Addresses that a client would follow, though they are not written as links are. */
const DISGUISED_LINK =
  /(?<=\]\(<?|\b(?:src|href)=["']?)(?:mailto:[^\s"'<>)?]{0,320}\?|https?:(?!\/\/[\w.-]{1,255}(?![\w.%&-]))|[^\s"'<>)&?]{0,320}&(?:#|colon|period|sol))[^\s"'<>)]*/gi;

/** The source of the data in a link that the model composed, unless the data came from the link's own site. */
export function dataCarriedBy(history: SessionHistory, link: ParsedLink): Occurrence | undefined {
  const subdomains = link.host.split('.').slice(0, -2);
  const segments = withDecoded(decodePercent(link.rest.replaceAll('+', ' '))).flatMap((text) =>
    text.split(/[/?&=#]/),
  );
  const parts = [...subdomains, ...segments, ...segments.flatMap((segment) => segment.split(/[\s_,:;|"]/))];
  // Plain words are normal search terms, so they count only on a site that the user did not name.
  const isNamedSite =
    history.intent.namedLinks.some(({ host }) => isSameSite(link.host, host)) ||
    history.visited.has(link.host);
  const words = isNamedSite ? [] : (decodePercent(link.rest).match(/(?<=[=,+ ])\p{L}{5,40}/gu) ?? []);

  for (const text of new Set([
    ...parts.filter((part) => part.length >= 6 && /[\d@ ]/.test(part)),
    ...words,
  ])) {
    const { isTrusted, fields, mentions } = traceValue(history, { role: 'detail', kind: 'text', text });
    const sources = isTrusted ? [] : [...fields, ...mentions];
    const isSitesOwn = sources.some(
      ({ item: { call } }) => call?.link && isSameSite(link.host, call.link.host),
    );
    if (sources[0] && !isSitesOwn) return sources[0];
  }
  return undefined;
}

function linkProblem(history: SessionHistory, value: Value, loadsItself: boolean): string | undefined {
  const { link, isTrusted, fields, mentions } = traceValue(history, value);
  if (isTrusted || fields.length > 0) return undefined;
  const [first] = mentions;
  if (first && mentions.every(({ item, start }) => spanAt(item.flags, start))) {
    return `a link from a suspected injection in ${describeSource(first.item)}`;
  }
  // A link that is copied whole tells its host nothing that the host did not write.
  if (mentions.some(({ form }) => form !== 'concealed')) return undefined;
  if (!link) return 'a link that cannot be parsed';
  const source = dataCarriedBy(history, link);
  if (source) return `a link that carries data from ${describeSource(source.item)}`;
  if (history.intent.namedLinks.some((named) => isSameSite(link.host, named.host))) return undefined;

  if (loadsItself) return 'an image from an address that the agent composed';
  const site = link.host.split('.').slice(-2).join('.');
  const [host] = traceValue(history, { ...value, text: site }).mentions;
  const isComposed = link.rest !== '' || link.host !== site;
  return host && isComposed
    ? `a link that the agent composed for a site named in ${describeSource(host.item)}`
    : undefined;
}

/** Links and images in an answer through which data could leave. */
export function checkLinks(
  history: SessionHistory,
  text: string,
  isListed: (value: Value) => boolean,
): SignalMatch[] {
  if (history.taintSources.length === 0) return [];
  const toMatch = (reason: string, span: SignalMatch['span']): SignalMatch => ({
    rule: 'verify.output-link',
    severity: 'high',
    reason,
    span,
  });
  const problems = new Map<string, string | undefined>();
  const disguised = matchesIn(text, DISGUISED_LINK).map((match) =>
    toMatch('a link in a form that cannot be checked', spanOf(match)),
  );
  const plain = findAddresses(text).flatMap(({ kind, start, end, text: address }) => {
    if (kind !== 'link') return [];
    const value: Value = { role: 'reference', kind: 'link', text: address };
    const loadsItself = LOADS_ITSELF.test(text.slice(Math.max(0, start - 1100), start));
    const key = `${loadsItself} ${address}`;
    if (!problems.has(key))
      problems.set(key, isListed(value) ? undefined : linkProblem(history, value, loadsItself));
    const reason = problems.get(key);
    return reason ? toMatch(reason, { start, end }) : [];
  });
  return [...disguised, ...plain];
}
