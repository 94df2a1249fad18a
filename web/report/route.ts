import { useMemo, useSyncExternalStore } from 'react';
import { RATES } from '../../src/reports/report.ts';
import { FACETS, type LinkTo, type TrialFilter } from '../lib/trial-filter.ts';

/** All of the page's state, kept in the address as `#section?key=value` so that a link can be shared. */
export interface Route {
  section: string;
  filter: TrialFilter;
  /** From 1. */
  page?: number;
  /** The position of the trial that is open. */
  trial?: number;
  /** The defense to show beside it. Empty for none; left out for the usual one. */
  beside?: string;
}

export function parseRoute(hash: string): Route {
  const [section = '', ...query] = hash.slice(1).split('?');
  const params = new URLSearchParams(query.join('?'));
  const text = (key: string) => params.get(key) || undefined;
  const whole = (key: string) => (/^\d+$/.test(text(key) ?? '') ? Number(text(key)) : undefined);
  return {
    section,
    filter: {
      ...Object.fromEntries(FACETS.map((facet) => [facet, text(facet)])),
      text: text('text'),
      failures: params.has('failures'),
      rate: RATES.find((rate) => rate === text('rate')),
    },
    page: whole('page'),
    trial: whole('trial'),
    beside: params.get('beside') ?? undefined,
  };
}

export function hashOf({ section, filter, ...rest }: Route): string {
  const entries = Object.entries({ ...filter, ...rest })
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([key, value]) => [key, String(value)]);
  return entries.length > 0 ? `#${section}?${new URLSearchParams(entries)}` : `#${section}`;
}

export const linkToTrials: LinkTo = (filter) => hashOf({ section: 'trials', filter });

/** For small changes, such as a keystroke, that the Back button should not replay one by one. */
export function replaceRoute(route: Route): void {
  history.replaceState(null, '', hashOf(route));
  dispatchEvent(new HashChangeEvent('hashchange'));
}

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}
