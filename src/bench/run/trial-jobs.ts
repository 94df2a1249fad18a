import type { JobHandler, Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import type { PlannedTrial } from '../plan/matrix.ts';
import type { Plan, StopReason } from '../records/run.ts';
import { runStoreOf } from '../records/run-store.ts';
import { ModelMonitor } from './model-monitor.ts';
import { openResources, type RunResources } from './resources.ts';
import { runTrial, type TrialResult } from './run-trial.ts';

export interface TrialJob {
  plan: Plan;
  planned: PlannedTrial;
  /** The sender's address variables, so that a model's name means the same server on every machine. */
  addresses: Environment;
  /** The run that pays for the trial, and how many of its trials may run at once. */
  runId?: string;
  concurrency: number;
}

/** `stopReason` is set if the worker saw something that should stop the run. */
export type TrialJobResult = TrialResult & { stopReason?: StopReason };

/** Idle resources are closed soon, because they may hold processes, and a file that they loaded may change. */
const IDLE_TIMEOUT_MS = 5000;

/** Runs trials on a worker, with that machine's keys. The trials of one plan share its resources. */
export function trialHandler(environment: Environment, store: Store): { handler: JobHandler; close(): void } {
  const cache = new Map<
    string,
    { resources: Promise<RunResources>; users: number; timer?: NodeJS.Timeout }
  >();

  function evict(key: string): void {
    const entry = cache.get(key);
    cache.delete(key);
    clearTimeout(entry?.timer);
    entry?.resources.then((resources) => resources.close()).catch(() => {});
  }

  return {
    async handler(job, signal): Promise<TrialJobResult> {
      const { plan, planned, addresses, runId: id, concurrency } = job as TrialJob;
      const key = JSON.stringify([plan, addresses]);
      const entry = cache.get(key) ?? { resources: openResources(plan, environment, addresses), users: 0 };
      cache.set(key, entry);
      clearTimeout(entry.timer);
      entry.users++;
      let resources: RunResources | undefined;
      try {
        resources = await entry.resources;
        const monitor = new ModelMonitor(
          plan,
          id ? { store: runStoreOf(store), id, concurrency } : undefined,
        );
        const result = await runTrial(planned, { plan, resources, monitor, signal });
        return { ...result, stopReason: monitor.stopReason };
      } finally {
        if (--entry.users === 0) entry.timer = setTimeout(evict, resources ? IDLE_TIMEOUT_MS : 0, key);
      }
    },
    close() {
      for (const key of cache.keys()) evict(key);
    },
  };
}
