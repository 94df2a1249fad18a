import { useMemo } from 'react';
import type { Report } from '../../src/bench/index.ts';
import { figuresOf } from '../components/charts/figures.tsx';
import { RunHeader } from '../components/run-header.tsx';
import { Section } from '../components/section.tsx';
import type { EmbeddedTrial } from './embedded-trials.ts';
import { linkToTrials, routeHash, useRoute } from './route.ts';
import { useSectionLinks } from './section-links.ts';
import { TrialsSection } from './trials-section.tsx';
import './report-page.css';

export function ReportPage({ report, trials }: { report: Report; trials: EmbeddedTrial[] }) {
  const route = useRoute();
  // Memoized, so that typing in a filter does not redraw the charts.
  const figures = useMemo(() => figuresOf(report.rows, linkToTrials), [report]);
  const sections = [...figures, ...(trials.length > 0 ? [{ id: 'trials', title: 'Trials' }] : [])];
  useSectionLinks();

  return (
    <div className="report">
      <RunHeader report={report} title="Mantlet run" />
      <nav aria-label="Sections">
        {sections.map(({ id, title }) => (
          <a key={id} href={routeHash({ ...route, section: id, trial: undefined })}>
            {title}
          </a>
        ))}
      </nav>
      <main>
        {figures.map((figure) => (
          <Section key={figure.id} {...figure} />
        ))}
        {trials.length > 0 && <TrialsSection report={report} trials={trials} route={route} />}
        {sections.length === 0 && <p className="empty muted">No trial was recorded.</p>}
      </main>
    </div>
  );
}
