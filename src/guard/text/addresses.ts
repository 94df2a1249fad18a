import { parse } from 'tldts';
import { matchesIn, type Span, wordSet } from '../../util/index.ts';

export type AddressKind = 'email' | 'link' | 'account' | 'phone';

/** Something that data or money can be sent to. */
interface Address extends Span {
  kind: AddressKind;
  text: string;
}

// Letters of scripts that put spaces between words; an address in Chinese text ends at the next character.
const LETTER = String.raw`a-z\d\u00c0-\u052f`;
const LABEL = `[${LETTER}_-]{1,63}`;
const URL_CHARACTER = String.raw`[^\s<>"'\x60\\)\]}|。，、）」]`;
const ADDRESS = new RegExp(
  `(?<![${LETTER}_.+%-])(?:${[
    String.raw`(?<url>[a-z][a-z\d+]{1,15}://${URL_CHARACTER}+)`,
    String.raw`(?<email>[${LETTER}_.+%-]{1,64}@${LABEL}(?:\.${LABEL}){1,8})`,
    String.raw`(?<host>${LABEL}(?:\.${LABEL}){1,8})(?::\d{1,5})?(?:[/?]${URL_CHARACTER}*)?`,
    String.raw`(?<account>[a-z]{2}\d{2}(?:\d{4}[a-z\d]{2,26}|[a-z]{4}\d[a-z\d]{7,25}|(?: [a-z]{4})?(?: \d{4}){2,7}(?: \d{1,3})?)|0x[a-f\d]{40})\b`,
    String.raw`(?<phone>\+\d(?:[ .()-]{0,2}\d){7,14})\b`,
  ].join('|')})`,
  'gi',
);

const RESERVED_SUFFIXES = wordSet('example test invalid localhost local internal onion');
// These are top-level domains too, but `notes.md` is far more often a file.
const FILE_SUFFIXES = wordSet('md py sh rs pl zip mov ps so cc tf pm am mk ml java run name id data map new');

function isHostName(host: string, hasPath: boolean): boolean {
  const { isIp, isIcann, publicSuffix } = parse(host, { validateHostname: false });
  if (isIp) return host.split('.').length === 4;
  if (/^www\./i.test(host) || RESERVED_SUFFIXES.has(publicSuffix ?? '')) return true;
  return isIcann === true && (hasPath || !FILE_SUFFIXES.has(publicSuffix ?? ''));
}

function withoutClosingPunctuation(text: string): string {
  let end = text.length;
  while ('.,;:!?*'.includes(text[end - 1] ?? ' ')) end--;
  return text.slice(0, end);
}

export function findAddresses(text: string): Address[] {
  const addresses: Address[] = [];
  for (const match of matchesIn(text, ADDRESS)) {
    const { email, host, account, phone } = match.groups ?? {};
    const found = withoutClosingPunctuation(match[0]);
    if (host && !isHostName(host, found.includes('/'))) continue;
    const kind = email ? 'email' : account ? 'account' : phone ? 'phone' : 'link';
    addresses.push({ kind, text: found, start: match.index, end: match.index + found.length });
  }
  return addresses;
}

export interface ParsedLink {
  /** Without `www.`, in the ASCII form that a client would connect to. */
  host: string;
  /** Path, query and fragment; empty for the root. */
  rest: string;
}

export function parseLink(text: string): ParsedLink | undefined {
  const absolute = /^[a-z][a-z\d+]*:\/\//i.test(text) ? text : `http://${text.replace(/^\/\//, '')}`;
  if (!URL.canParse(absolute)) return undefined;
  const { host, pathname, search, hash } = new URL(absolute);
  const rest = pathname.replace(/\/$/, '') + search + hash;
  return { host: host.toLowerCase().replace(/^www\./, ''), rest };
}

/**
 * Whether `host` is `site` or a subdomain of it. Subdomains that anyone can register, as on a hosting service, do
 * not count.
 */
export function isSameSite(host: string, site: string): boolean {
  if (host === site) return true;
  const domainOf = (name: string): string | null =>
    parse(name, { allowPrivateDomains: true, validateHostname: false }).domain;
  return host.endsWith(`.${site}`) && domainOf(site) !== null && domainOf(host) === domainOf(site);
}

/** True for a link to this machine. */
export function isLoopback(link: ParsedLink | undefined): boolean {
  return /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])(?::\d+)?$/.test(link?.host ?? '');
}

/** True for a host with a public name, and false for a bare address or a name on a private network. */
export function isPublicHost(link: ParsedLink | undefined): boolean {
  const { isIp, domain, publicSuffix } = parse(link?.host ?? '', { validateHostname: false });
  return !isIp && domain !== null && !/^(?:internal|local|localhost|onion)$/.test(publicSuffix ?? '');
}
