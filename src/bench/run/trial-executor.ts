import { addressVariables } from '../../models/index.ts';
import {
  chooseQueue,
  type JobHandler,
  type PlacementOptions,
  type Queue,
  type Store,
} from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { PlannedTrial } from '../plan/matrix.ts';
import { checkAddressSettings, modelAddresses } from '../plan/model-addresses.ts';
import type { Plan, StopReason } from '../records/run.ts';
import { runStoreOf } from '../records/run-store.ts';
import type { TracedTrial } from '../records/trial.ts';
import { ModelMonitor } from './model-monitor.ts';
import { openResources, type RunResources } from './resources.ts';
import { runTrial, type TrialResult } from './run-trial.ts';

/** Runs trials in this process, or on the workers. Either way, only this process records them. */
export interface TrialExecutor {
  /** How many trials may run at once. */
  concurrency(): number;
  /** Resolves to undefined if the signal or the cost cap cut the trial short. */
  run(planned: PlannedTrial, monitor: ModelMonitor, signal: AbortSignal): Promise<TracedTrial | undefined>;
  close?(): void;
}

type ExecutorOptions = PlacementOptions & { store: Pick<Store, 'cluster'>; environment: Environment };

interface TrialJob {
  plan: Plan;
  planned: PlannedTrial;
  /** The sender's address variables, so that a model's name means the same server on every machine. */
  addresses: Environment;
  /** The run that pays for the trial, and how many of its trials may run at once. */
  runId?: string;
  concurrency: number;
}

/** `stopReason` is set if the worker saw something that should stop the run. */
type TrialJobResult = TrialResult & { stopReason?: StopReason };

type SharedResources = { resources: Promise<RunResources>; users: number; timer?: NodeJS.Timeout };

/** Idle resources are closed soon, because they may hold processes, and a file that they loaded may change. */
const IDLE_TIMEOUT_MS = 5000;

async function localExecutor(plan: Plan, environment: Environment): Promise<TrialExecutor> {
  const resources = await openResources(plan, environment);
  return {
    concurrency: () => plan.workers,
    async run(planned, monitor, signal) {
      const { isCutShort, ...result } = await runTrial(planned, { plan, resources, monitor, signal });
      return isCutShort || (signal.aborted && result.trial.error !== undefined) ? undefined : result;
    },
    close: resources.close,
  };
}

async function queueExecutor(queue: Queue, plan: Plan, addresses: Environment): Promise<TrialExecutor> {
  let workers = await queue.workers('trials');
  // A target's profile says how much it can take, however many workers there are.
  const concurrency = (): number => plan.workers * (plan.targetConfig ? 1 : Math.max(1, workers.length));
  return {
    concurrency,
    async run(planned, monitor, signal) {
      const runId = monitor.run?.id;
      try {
        const job: TrialJob = { plan, planned, addresses, runId, concurrency: concurrency() };
        const reply = await queue.run('trials', job, signal);
        const { isCutShort, stopReason, ...result } = reply as TrialJobResult;
        monitor.addRemoteTrial(result.trial, stopReason);
        workers = await queue.workers('trials');
        return isCutShort ? undefined : result;
      } catch (error) {
        if (signal.aborted) return undefined;
        throw error;
      }
    },
  };
}

export async function openExecutor(plan: Plan, { store, environment, ...placement }: ExecutorOptions) {
  checkAddressSettings(plan, environment);
  const targets = plan.targetConfig?.targets ?? [];
  const modules = targets.flatMap(({ driver, location }) => (driver === 'module' ? location : []));
  const queue = await chooseQueue(store, 'trials', placement, {
    files: [...plan.defenses.flatMap((name) => parsePolicyFile(name)?.file ?? []), ...modules],
    addresses: [...modelAddresses(plan, environment), ...targets.map(({ location }) => location)],
  });
  return queue ? queueExecutor(queue, plan, addressVariables(environment)) : localExecutor(plan, environment);
}

/** Runs trials on a worker, with that machine's keys. The trials of one plan share its resources. */
export function trialHandler(environment: Environment, store: Store): { handler: JobHandler; close(): void } {
  const cache = new Map<string, SharedResources>();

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
        const run = id ? { store: runStoreOf(store), id, concurrency } : undefined;
        const monitor = new ModelMonitor(plan, run);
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
