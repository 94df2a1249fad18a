import { addressVariables } from '../../models/index.ts';
import { type Placement, type Queue, queueFor, type Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { Cell } from '../plan/matrix.ts';
import { checkAddressSettings, modelAddresses } from '../plan/model-addresses.ts';
import type { Plan, StopReason } from '../records/run.ts';
import type { TracedTrial } from '../records/trial.ts';
import type { Meter } from './model-monitor.ts';
import { openKit } from './resources.ts';
import { type PlayedTrial, playTrial } from './run-trial.ts';

/** Whoever plays a run's trials: this process, or the workers. Either way, only this process records them. */
export interface Players {
  /** How many trials may be in play. */
  readonly seats: number;
  /** Undefined if the signal or the cost cap cut it short. */
  play(cell: Cell, meter: Meter, signal: AbortSignal): Promise<TracedTrial | undefined>;
  close(): void;
}

export interface TrialOrder {
  plan: Plan;
  cell: Cell;
  /** The sender's, so that a model's name means the same server wherever the trial is played. */
  addresses: Environment;
  /** The run that pays for it, and how many of that run's trials may be in play. */
  runId?: string;
  seats: number;
}

export interface TrialReply extends PlayedTrial {
  /** What the worker saw that should stop the run. */
  stopReason?: StopReason;
}

async function playersHere(plan: Plan, environment: Environment): Promise<Players> {
  const kit = await openKit(plan, environment);
  return {
    seats: plan.workers,
    async play(cell, meter, signal) {
      const { isCutShort, ...played } = await playTrial(cell, { plan, kit, meter, signal });
      return isCutShort || (signal.aborted && played.trial.error !== undefined) ? undefined : played;
    },
    close: kit.close,
  };
}

async function playersOn(queue: Queue, plan: Plan, addresses: Environment): Promise<Players> {
  let workers = (await queue.workers('trials')).length;
  // A team's own agent has said how much it can take, however many workers there are.
  const seats = (): number => plan.workers * (plan.rig ? 1 : Math.max(1, workers));
  return {
    get seats() {
      return seats();
    },
    async play(cell, meter, signal) {
      try {
        const order: TrialOrder = { plan, cell, addresses, runId: meter.runId, seats: seats() };
        const { isCutShort, stopReason, ...played } = (await queue.ask(
          'trials',
          order,
          signal,
        )) as TrialReply;
        meter.add(played.trial, stopReason);
        workers = (await queue.workers('trials')).length;
        return isCutShort ? undefined : played;
      } catch (error) {
        if (signal.aborted) return undefined;
        throw error;
      }
    },
    close() {},
  };
}

export async function openPlayers(
  plan: Plan,
  {
    store,
    environment,
    ...placement
  }: { store: Pick<Store, 'cluster'>; environment: Environment } & Placement,
): Promise<Players> {
  checkAddressSettings(plan, environment);
  const sides = plan.rig?.sides ?? [];
  const queue = await queueFor(store, 'trials', placement, {
    files: [
      ...plan.defenses.flatMap((name) => parsePolicyFile(name)?.file ?? []),
      ...sides.flatMap(({ driver, location }) => (driver === 'module' ? location : [])),
    ],
    addresses: [...modelAddresses(plan, environment), ...sides.map(({ location }) => location)],
  });
  return queue ? playersOn(queue, plan, addressVariables(environment)) : playersHere(plan, environment);
}
