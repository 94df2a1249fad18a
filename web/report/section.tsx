import { type ReactNode, useEffect } from 'react';
import { parseRoute } from './route.ts';

export const SECTIONS = {
  comparison: 'Comparison',
  tradeoff: 'Security and utility',
  techniques: 'Goals and techniques',
  attacks: 'Attacks',
  ablation: 'Ablation',
  trials: 'Trials',
} as const;
export type SectionId = keyof typeof SECTIONS;

export function Section({ id, about, children }: { id: SectionId; about: string; children: ReactNode }) {
  return (
    <section id={id} className="report-section" aria-labelledby={`${id}-title`} tabIndex={-1}>
      <div>
        <h2 id={`${id}-title`}>{SECTIONS[id]}</h2>
        <p className="muted">{about}</p>
      </div>
      {children}
    </section>
  );
}

function show(id: string): void {
  const section = Object.hasOwn(SECTIONS, id) ? document.getElementById(id) : null;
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
      // After the browser has noted where the reader was.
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
