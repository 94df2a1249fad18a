import { useEffect } from 'react';
import type { Report, TrialFilter } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { queryOf } from '../../lib/query.ts';
import { path, type Query, useApi } from '../shell/api.ts';

/** The API also lists audits under /runs. The console shows those with their agents, so this leaves them out. */
export const runsRoute = ({ kind, ...rest }: { kind?: string; limit: number }): string =>
  `/runs${queryOf(rest)}&kind=${kind ? encodeURIComponent(kind) : 'bench&kind=target'}`;

export const trialsAddress = (id: string, filter: TrialFilter & { page?: number }): string =>
  path`/runs/${id}/trials` + queryOf(filter);

const runPollInterval = (run: RunView | undefined): number =>
  run?.finishedAt ? 0 : run?.status === 'running' ? 500 : 3000;

export function useRun(id: string): Query<RunView> {
  return useApi(path`/runs/${id}`, { every: runPollInterval });
}

/** The report of an active run reads all its trials, so a large run is polled less often. */
const pollIntervalOf = ({ status, recordedTrials }: RunView): number =>
  status === 'running' ? 1000 * Math.ceil(1 + recordedTrials / 2000) : 0;

/** Polls while the run is active, and once more when it ends. */
export function useLiveQuery<Value>(route: string, run: RunView | undefined): Query<Value> {
  const query = useApi<Value>(route, { every: run ? pollIntervalOf(run) : 0, keep: true });
  const { mutate } = query;
  const isRunning = run?.status === 'running';
  useEffect(() => (isRunning ? () => void mutate() : undefined), [isRunning, mutate]);
  return query;
}

export function useReport(id: string, run: RunView | undefined): Query<Report> {
  return useLiveQuery(path`/runs/${id}/report`, run);
}
