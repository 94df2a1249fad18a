import { type ReactNode, useEffect, useRef } from 'react';
import type { TraceEvent } from '../../../src/sessions/index.ts';
import { goToStep } from '../../components/trace/trace-context.ts';
import { TraceHighlights } from '../../components/trace/trace-highlights.tsx';
import { TraceLegend, TraceView } from '../../components/trace/trace-view.tsx';
import '../../components/trial-view.css';

/** The trace of a session or a replay, which belongs to no trial. It opens at the event `seq`. */
export function TraceCard({
  trace,
  seq,
  children,
}: {
  trace: TraceEvent[];
  seq?: number;
  children?: ReactNode;
}) {
  const article = useRef<HTMLElement>(null);
  useEffect(() => {
    const { current } = article;
    if (seq === undefined || !current) return;
    // The end of a long trace is drawn after its start.
    const observer = new ResizeObserver(() => {
      if (!current.querySelector(`[data-seq="${seq}"]`)) return;
      observer.disconnect();
      goToStep(current, seq);
    });
    observer.observe(current);
    return () => observer.disconnect();
  }, [seq]);

  return (
    <article ref={article} className="trial-view trace-card card" aria-label="Trace">
      <header>
        {children}
        <TraceHighlights trace={trace} />
        <TraceLegend hasPayloads={false} />
      </header>
      <TraceView trace={trace} />
    </article>
  );
}
