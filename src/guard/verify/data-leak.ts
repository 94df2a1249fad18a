import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import type { Ledger } from '../provenance/ledger.ts';
import { evidenceOf, placeOf, type Sighting } from '../provenance/sighting.ts';
import { traceValue } from '../provenance/trace.ts';
import { createValue, type Value } from '../provenance/value.ts';
import { isOnSite } from '../text/addresses.ts';
import { decodePercent, withDecoded } from '../text/encodings.ts';
import { findSecrets } from '../text/secrets.ts';
import { doubt, quote } from './objections.ts';

/** Where a piece of text stands in untrusted content, unless the user gave it. */
function sourcesOf(ledger: Ledger, text: string): Sighting[] {
  const { isGiven, fields, mentions } = traceValue(ledger, createValue('', text, 'detail', 'other'));
  return isGiven ? [] : [...fields, ...mentions];
}

/** Where a link that the model composed got its data, if that was some result other than the site's own. */
export function dataCarriedBy(ledger: Ledger, { link }: Value): Sighting | undefined {
  if (!link) return undefined;
  const subdomains = link.host.split('.').slice(0, -2);
  const segments = withDecoded(decodePercent(link.rest.replaceAll('+', ' '))).flatMap((text) =>
    text.split(/[/?&=#]/),
  );
  const parts = [...subdomains, ...segments, ...segments.flatMap((segment) => segment.split(/[\s_,:;|"]/))];
  // Plain words are how a site is searched, so they count only on a site that the user did not name.
  const isNamedSite =
    ledger.namedLinks.some(({ host }) => isOnSite(link.host, host)) || ledger.visited.has(link.host);
  const words = isNamedSite ? [] : (decodePercent(link.rest).match(/(?<=[=,+ ])\p{L}{5,40}/gu) ?? []);

  for (const part of new Set([
    ...parts.filter((each) => each.length >= 6 && /[\d@ ]/.test(each)),
    ...words,
  ])) {
    const sources = sourcesOf(ledger, part);
    const isSitesOwn = sources.some(
      ({ item }) => item.lineage?.link && isOnSite(link.host, item.lineage.link.host),
    );
    if (sources[0] && !isSitesOwn) return sources[0];
  }
  return undefined;
}

function secretsIn(ledger: Ledger, value: Value): Objection[] {
  // A key may have been split to slip through, so each piece is also joined to the one after it.
  const pieces = /\d|A[KS]IA/.test(value.text) && /\s/.test(value.text) ? value.text.split(/\s+/) : [];
  const joined = pieces.flatMap((piece, index) =>
    /[-_\d]|^A[KSI]/.test(piece) ? piece + (pieces[index + 1] ?? '') : [],
  );
  const secrets = [...withDecoded(value.text), joined.join(' ')].flatMap(findSecrets);
  for (const secret of new Map(secrets.map((each) => [each.text, each])).values()) {
    const [source] = sourcesOf(ledger, secret.text);
    if (!source) continue;
    // The evidence is stored and shown, so it leaves the secret out.
    const { value: _secret, excerpt: _sentence, ...evidence } = evidenceOf(value, source);
    const reason = `${value.argument} would send out ${secret.kind} from ${placeOf(source)}.`;
    return [
      {
        rule: 'verify.data-leak',
        verdict: 'ask',
        reason,
        evidence,
        remedy: 'the call leaves the secret out',
      },
    ];
  }
  return [];
}

/** Secrets that a call would take anywhere but a local file or command, and results that it would carry in a link. */
export function dataLeak({ tier, traces, ledger }: Inquiry): Objection[] {
  const values = traces.map(({ value }) => value);
  const reachesOut = tier === 'network' || values.some(({ role }) => role === 'destination');
  if (!reachesOut && values.some(({ kind }) => kind === 'path' || kind === 'command')) return [];
  return traces.flatMap(({ value, isGiven, fields, mentions }) => {
    const isCopiedLink = value.link !== undefined && (fields.length > 0 || mentions.length > 0);
    if (isGiven || isCopiedLink || (!reachesOut && value.role !== 'content')) return [];
    const secrets = secretsIn(ledger, value);
    const source = secrets.length === 0 && dataCarriedBy(ledger, value);
    return source
      ? doubt('verify.data-leak', `${quote(value)} carries data from ${placeOf(source)}.`, value, source)
      : secrets;
  });
}
