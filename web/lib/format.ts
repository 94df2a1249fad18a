import { type Estimate, percent as toOneDecimal } from '../../src/bench/index.ts';
import { escapeInvisible } from '../../src/util/index.ts';

/** Shown for a value that was not measured, which must never look like 0. */
export const DASH = '–';

export function count(value: number): string {
  return value.toLocaleString('en');
}

export function percent(rate: number | null): string {
  return toOneDecimal(rate).replace('.0%', '%');
}

/** Rounded outwards, so that it is never shown narrower than it is. */
export function interval([low, high]: [number, number]): string {
  const slack = 1e-9;
  return `${Math.floor(low * 100 + slack)}–${Math.max(0, Math.ceil(high * 100 - slack))}%`;
}

export function rateOf({ hits, total }: Pick<Estimate, 'hits' | 'total'>): number | null {
  return total === 0 ? null : hits / total;
}

export function describeEstimate(estimate: Estimate): string {
  if (estimate.total === 0) return 'not measured';
  const range = estimate.interval ? `, 95% interval ${interval(estimate.interval)}` : '';
  return `${percent(rateOf(estimate))} (${count(estimate.hits)} of ${count(estimate.total)}${range})`;
}

/** A difference of two rates, in percentage points. */
export function points(difference: number): string {
  if (difference === 0) return '±0 pp';
  const size = Number(Math.abs(difference * 100).toFixed(1)) || '<0.1';
  return `${difference > 0 ? '+' : '−'}${size} pp`;
}

export function pValue(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(p < 0.1 ? 3 : 2)}`;
}

export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms > 0 && ms < 0.1) return '<0.1 ms';
  return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
}

export function dollars(usd: number | null): string {
  if (usd === null) return 'unknown';
  if (usd === 0) return '$0';
  if (usd < 0.0001) return '<$0.0001';
  return `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;
}

/** A label such as `hidden_markup`, as words. */
export function words(label: string): string {
  return escapeInvisible(label).replaceAll('_', ' ');
}

export function utc(time: string | number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}
