import { memo } from 'react';
import type { Report } from '../../../src/bench/index.ts';
import { figuresOf } from '../../components/charts/figures.tsx';
import { Section } from '../../components/section.tsx';
import { Empty } from '../shell/empty.tsx';
import { RunFrame } from './run-frame.tsx';
import { trialsAddress } from './use-run.ts';

const Figures = memo(function Figures({ report }: { report: Report }) {
  if (report.trials === 0) return <Empty title="No trial has been recorded" />;
  return figuresOf(report.rows, (filter) => trialsAddress(report.runId, filter)).map((figure) => (
    <Section key={figure.id} {...figure} />
  ));
});

export function RunPage({ id }: { id: string }) {
  return (
    <RunFrame id={id} tab="Figures">
      {(report) => <Figures report={report} />}
    </RunFrame>
  );
}
