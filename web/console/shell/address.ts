import { useEffect, useMemo } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';
import { integerParameter, queryOf } from '../../lib/query.ts';

/** A page keeps its state in its query, so that a link to it can be shared and reloaded. */
export function useQuery(): URLSearchParams {
  const search = useSearch();
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** For small changes, such as a keystroke, that the Back button should not replay one by one. */
export function replaceQuery(values: object): void {
  navigate(location.pathname + queryOf(values), { replace: true });
}

export function changeQuery(change: object): void {
  replaceQuery({ ...Object.fromEntries(new URLSearchParams(location.search)), ...change });
}

/** Returns the API's parameters and a `Pager`'s props for the page number in the address. */
export function usePaging(size: number, key = 'page') {
  const page = integerParameter(useQuery(), key) || 1;
  return {
    window: { limit: size, offset: (page - 1) * size },
    pager: { page, size, onPage: (next: number) => changeQuery({ [key]: next > 1 && next }) },
  };
}

export function goTo(address: string): void {
  const from = location.pathname;
  navigate(address);
  if (location.pathname === from) return;
  scrollTo(0, 0);
  document.querySelector('main')?.focus({ preventScroll: true });
}

/** Makes every link within the console change the page in place, so that shared components need only `<a>`. */
export function useInternalLinks(): void {
  useEffect(() => {
    function onClick(event: MouseEvent) {
      const href = event.target instanceof Element && event.target.closest('a')?.getAttribute('href');
      if (
        !href ||
        !/^\/(?!api\/)/.test(href) ||
        event.ctrlKey ||
        event.metaKey ||
        event.shiftKey ||
        event.altKey
      )
        return;
      event.preventDefault();
      goTo(href);
    }
    addEventListener('click', onClick);
    return () => removeEventListener('click', onClick);
  }, []);
}
