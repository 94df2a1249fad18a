import type { ReactNode } from 'react';
import type { Report, StopReason } from '../../src/bench/index.ts';
import { sum } from '../../src/util/index.ts';
import { count } from '../lib/format.ts';
import { Facts } from './facts.tsx';
import { Notice } from './notice.tsx';
import { PageHeader } from './page-header.tsx';
import { Tag, type Tone } from './tag.tsx';
import { When } from './when.tsx';

// "Completed" is not green: it says that the run ended, and nothing of what it found.
const STATUS_TONES: Record<Report['status'], Tone> = {
  completed: 'info',
  inconclusive: 'error',
  interrupted: 'warn',
};

const STOP_LABELS: Record<StopReason, string> = {
  signal: 'on request',
  'cost-cap': 'at the cost cap',
  unreachable: 'because the model could not be reached',
  refused: "because the model's server refused it",
};

export function StatusTag({ status, stopped }: Pick<Report, 'status' | 'stopped'>) {
  return (
    <Tag tone={STATUS_TONES[status]}>
      {status} {stopped && STOP_LABELS[stopped]}
    </Tag>
  );
}

interface Props {
  report: Report;
  title: string;
  /** Replaces the report's own status. */
  status?: ReactNode;
  actions?: ReactNode;
}

export function RunHeader({ report, title, status, actions }: Props) {
  const { trials, plannedTrials } = report;
  const errors = sum(report.rows.map((row) => row.errors));
  return (
    <PageHeader
      title={
        <>
          {title} <code>{report.runId}</code>
        </>
      }
      status={status ?? <StatusTag {...report} />}
      actions={actions}
    >
      <Facts
        of={{
          [report.suites.length === 1 ? 'Suite' : 'Suites']: report.suites.join(', '),
          Started: <When time={report.startedAt} />,
          Trials: trials === plannedTrials ? count(trials) : `${count(trials)} of ${count(plannedTrials)}`,
          Errors: errors === 0 ? '0' : <Tag tone="error">{count(errors)}</Tag>,
          Seed: report.seed,
          Version: report.version,
        }}
      />
      <Notice tone="bad" title="Limits broken" lines={report.breaches} />
      <Notice tone="warn" title="Before you trust these figures" lines={report.caveats} />
    </PageHeader>
  );
}
