import { useMemo } from 'react';
import type { Report } from '../../src/reports/report.ts';
import type { EmbeddedTrial } from './embedded-trials.ts';
import { figuresOf } from './figures.tsx';
import { ReportHeader } from './report-header.tsx';
import { hashOf, useRoute } from './route.ts';
import { SECTIONS, Section, type SectionId, useSectionLinks } from './section.tsx';
import { TrialsSection } from './trials-section.tsx';
import './report-page.css';

export function ReportPage({ report, trials }: { report: Report; trials: EmbeddedTrial[] }) {
  const route = useRoute();
  // The same elements each time, so that typing in a filter draws no chart again.
  const figures = useMemo(() => figuresOf(report.rows), [report]);
  const sections: SectionId[] = figures.map(({ id }) => id);
  if (trials.length > 0) sections.push('trials');
  useSectionLinks();

  return (
    <div className="report">
      <ReportHeader report={report} />
      <nav aria-label="Sections">
        {sections.map((section) => (
          <a key={section} href={hashOf({ ...route, section, trial: undefined })}>
            {SECTIONS[section]}
          </a>
        ))}
      </nav>
      <main>
        {figures.map(({ id, about, content }) => (
          <Section key={id} id={id} about={about}>
            {content}
          </Section>
        ))}
        {trials.length > 0 && <TrialsSection trials={trials} route={route} />}
        {sections.length === 0 && <p className="report-section muted">No trial was recorded.</p>}
      </main>
    </div>
  );
}
