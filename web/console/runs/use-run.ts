import { useEffect } from 'react';
import type { Report, TrialFilter } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { queryOf } from '../../lib/query.ts';
import { path, type Query, useApi } from '../shell/api.ts';

/** Audits are runs too, and are listed with the agents. */
export const runsRoute = ({ kind, ...rest }: { kind?: string; limit: number }): string =>
  `/runs${queryOf(rest)}&kind=${kind ? encodeURIComponent(kind) : 'bench&kind=target'}`;

export const trialsAddress = (id: string, filter: TrialFilter & { page?: number }): string =>
  path`/runs/${id}/trials` + queryOf(filter);

const whileUnfinished = (run: RunView | undefined): number =>
  run?.finishedAt ? 0 : run?.status === 'running' ? 500 : 3000;

export function useRun(id: string): Query<RunView> {
  return useApi(path`/runs/${id}`, { every: whileUnfinished });
}

/** A report of a run in play reads all its trials, so that of a large one is asked for less often. */
const paceOf = ({ status, recordedTrials }: RunView): number =>
  status === 'running' ? 1000 * Math.ceil(1 + recordedTrials / 2000) : 0;

/** Follows a run while it plays, and once more when it ends. */
export function useFollowing<Value>(route: string, run: RunView | undefined): Query<Value> {
  const query = useApi<Value>(route, { every: run ? paceOf(run) : 0, keep: true });
  const { mutate } = query;
  const isRunning = run?.status === 'running';
  useEffect(() => (isRunning ? () => void mutate() : undefined), [isRunning, mutate]);
  return query;
}

export function useReport(id: string, run: RunView | undefined): Query<Report> {
  return useFollowing(path`/runs/${id}/report`, run);
}
