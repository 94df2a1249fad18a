import type { Report } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { StatusTag } from '../../components/run-header.tsx';
import { Tag } from '../../components/tag.tsx';
import { count } from '../../lib/format.ts';

/** It takes the report too, since only that says whether a finished run is inconclusive. */
export function RunStatus({ run, report }: { run: RunView; report: Report | undefined }) {
  const { status, stopped, recordedTrials, plannedTrials } = run;
  if (status !== 'running')
    return (
      <StatusTag status={report?.status === 'inconclusive' ? report.status : status} stopped={stopped} />
    );
  return (
    <span>
      <Tag tone="good">running</Tag>{' '}
      <progress value={recordedTrials} max={plannedTrials} aria-label="Trials finished" />{' '}
      <span className="muted">
        {count(recordedTrials)} of {count(plannedTrials)}
      </span>
    </span>
  );
}
