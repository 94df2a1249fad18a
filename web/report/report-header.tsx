import type { StopReason } from '../../src/core/run.ts';
import type { Report, Status } from '../../src/reports/report.ts';
import { Notice } from '../components/notice.tsx';
import { Tag, type Tone } from '../components/tag.tsx';
import { count } from '../lib/format.ts';
import './report-header.css';

// "Completed" is not green: it says that the run ended, and nothing of what it found.
const STATUS_TONES: Record<Status, Tone> = { completed: 'info', inconclusive: 'error', interrupted: 'warn' };

const STOPS: Record<StopReason, string> = {
  signal: 'by a signal',
  'cost-cap': 'at the cost cap',
  unreachable: 'as the model could not be reached',
};

export function ReportHeader({ report }: { report: Report }) {
  const { status, stopped, trials, plannedTrials, startedAt } = report;
  const errors = report.rows.reduce((sum, row) => sum + row.errors, 0);
  const facts = {
    [report.suites.length === 1 ? 'Suite' : 'Suites']: report.suites.join(', '),
    Started: `${startedAt.slice(0, 16).replace('T', ' ')} UTC`,
    Trials: trials === plannedTrials ? count(trials) : `${count(trials)} of ${count(plannedTrials)}`,
    Errors: errors === 0 ? '0' : <Tag tone="error">{count(errors)}</Tag>,
    Seed: report.seed,
    Version: report.version,
  };
  return (
    <header className="report-header">
      <div className="report-title">
        <h1>
          Mantlet run <code>{report.runId}</code>
        </h1>
        <Tag tone={STATUS_TONES[status]}>
          {status} {stopped && STOPS[stopped]}
        </Tag>
      </div>
      <dl>
        {Object.entries(facts).map(([name, value]) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Notice tone="bad" title="Limits broken" lines={report.breaches} />
      <Notice tone="warn" title="Before you trust these figures" lines={report.caveats} />
    </header>
  );
}
