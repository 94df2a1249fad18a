import { useEffect } from 'react';
import { parseRoute } from './route.ts';

function show(id: string): void {
  const section = [...document.querySelectorAll('section')].find((element) => element.id === id);
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

/**
 * A browser finds no element for `#trials?defense=none`, so the page scrolls for it. It does so on a click
 * and not on every change of address, which leaves Back to return to the figure that was clicked.
 */
export function useSectionLinks(): void {
  useEffect(() => {
    function onClick({ target, ctrlKey, metaKey, shiftKey }: MouseEvent) {
      const href = target instanceof Element && target.closest('a')?.getAttribute('href');
      if (!href || ctrlKey || metaKey || shiftKey) return;
      const { section, trial } = parseRoute(href);
      // Scroll only after the browser has saved the current position for Back.
      if (trial === undefined) setTimeout(show, 0, section);
    }
    // Charts take their height once they have measured their width.
    const frame = requestAnimationFrame(() => show(parseRoute(location.hash).section));
    addEventListener('click', onClick);
    return () => {
      cancelAnimationFrame(frame);
      removeEventListener('click', onClick);
    };
  }, []);
}
