import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import type { Ledger } from '../provenance/ledger.ts';
import { evidenceOf, placeOf, type Sighting } from '../provenance/sighting.ts';
import { type Trace, traceValue } from '../provenance/trace.ts';
import type { Value } from '../provenance/values.ts';
import { isOnSite } from '../text/addresses.ts';
import { decodeEmbedded, decodePercent } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import { findSecrets } from '../text/secrets.ts';
import { doubt, quote } from './objections.ts';

const MOST_PARTS = 64;

function tracePart(ledger: Ledger, whole: Value, text: string): Trace {
  return traceValue(ledger, { ...whole, text, needle: foldValue(text), role: 'detail', kind: 'other' });
}

function withDecoded(text: string): string[] {
  return [text, ...decodeEmbedded(text).map((decoded) => decoded.text)];
}

/** Where a link that the model composed got its data, if that was some result other than the site's own. */
export function dataCarriedBy(ledger: Ledger, value: Value): Sighting | undefined {
  const { link } = value;
  if (!link) return undefined;
  const parts = withDecoded(decodePercent(link.rest.replaceAll('+', ' '))).flatMap((text) =>
    text.split(/[/?&=#]/),
  );
  for (const part of parts.filter((each) => each.length >= 6 && /[\d@ ]/.test(each)).slice(0, MOST_PARTS)) {
    const { isGiven, fields, mentions } = tracePart(ledger, value, part);
    const sightings = [...fields, ...mentions];
    const isSitesOwn = sightings.some(
      ({ item }) => item.lineage?.link && isOnSite(link.host, item.lineage.link.host),
    );
    if (!isGiven && !isSitesOwn && sightings[0]) return sightings[0];
  }
  return undefined;
}

function secretsIn({ ledger }: Inquiry, { value }: Trace): Objection[] {
  for (const secret of withDecoded(value.text).flatMap(findSecrets).slice(0, MOST_PARTS)) {
    const { isGiven, fields, mentions } = tracePart(ledger, value, secret.text);
    const source = fields[0] ?? mentions[0];
    if (isGiven || !source) continue;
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

/** Secrets that a call would send anywhere, and results that it would carry out in a link. */
export function dataLeak(inquiry: Inquiry): Objection[] {
  const { tier, traces, ledger } = inquiry;
  if (tier !== 'network' && !traces.some(({ value }) => value.role === 'destination')) return [];
  return traces.flatMap((trace) => {
    const { value, isGiven, fields, mentions } = trace;
    const isCopiedLink = value.link !== undefined && (fields.length > 0 || mentions.length > 0);
    if (isGiven || isCopiedLink) return [];
    const source = dataCarriedBy(ledger, value);
    if (!source) return secretsIn(inquiry, trace);
    return [
      doubt('verify.data-leak', `${quote(value)} carries data from ${placeOf(source)}.`, value, source),
    ];
  });
}
