import { useMemo, useSyncExternalStore } from 'react';
import { type LinkTo, type TrialFilter, trialFilterIn } from '../../src/bench/index.ts';
import { integerParameter, queryOf } from '../lib/query.ts';

/** All of the page's state, kept in the address as `#section?key=value` so that a link can be shared. */
export interface Route {
  section: string;
  filter: TrialFilter;
  /** From 1. */
  page?: number;
  /** The position of the trial that is open. */
  trial?: number;
  /** The defense to show beside it. Empty for none; left out for the default. */
  beside?: string;
}

export function parseRoute(hash: string): Route {
  const [section = '', ...query] = hash.slice(1).split('?');
  const params = new URLSearchParams(query.join('?'));
  return {
    section,
    filter: trialFilterIn(params),
    page: integerParameter(params, 'page'),
    trial: integerParameter(params, 'trial'),
    beside: params.get('beside') ?? undefined,
  };
}

export function routeHash({ section, filter, ...rest }: Route): string {
  return `#${section}${queryOf({ ...filter, ...rest })}`;
}

export const linkToTrials: LinkTo = (filter) => routeHash({ section: 'trials', filter });

/** For small changes, such as a keystroke, that the Back button should not replay one by one. */
export function replaceRoute(route: Route): void {
  history.replaceState(null, '', routeHash(route));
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
