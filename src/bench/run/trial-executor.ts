import { addressVariables } from '../../models/index.ts';
import { chooseQueue, type PlacementOptions, type Queue, type Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { PlannedTrial } from '../plan/matrix.ts';
import { checkAddressSettings, modelAddresses } from '../plan/model-addresses.ts';
import type { Plan } from '../records/run.ts';
import type { TracedTrial } from '../records/trial.ts';
import type { ModelMonitor } from './model-monitor.ts';
import { openResources } from './resources.ts';
import { runTrial } from './run-trial.ts';
import type { TrialJob, TrialJobResult } from './trial-jobs.ts';

/** Runs trials in this process, or on the workers. Either way, only this process records them. */
export interface TrialExecutor {
  /** How many trials may run at once. */
  concurrency(): number;
  /** Resolves to undefined if the signal or the cost cap cut the trial short. */
  run(planned: PlannedTrial, monitor: ModelMonitor, signal: AbortSignal): Promise<TracedTrial | undefined>;
  close?(): void;
}

type ExecutorOptions = PlacementOptions & { store: Pick<Store, 'cluster'>; environment: Environment };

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
