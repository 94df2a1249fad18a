import {
  type ChatModel,
  costOf,
  ModelError,
  type ModelRequest,
  type TokenUsage,
} from '../../models/index.ts';
import { sum } from '../../util/index.ts';
import type { NamedModel } from '../agents/agent.ts';
import type { Plan, StopReason } from '../records/run.ts';
import type { RunStore } from '../records/run-store.ts';
import type { Trial } from '../records/trial.ts';
import { TrialClock } from './trial-clock.ts';

const MAX_FAILURES_IN_A_ROW = 8;
/** One trial never has more calls in flight: three workers, each with two replays for the guard. */
const MAX_PARALLEL_CALLS = 8;
const CHARACTERS_PER_TOKEN = 4;
const LONG_REPLY_TOKENS = 4096;

/** One trial's model calls. */
export class TrialUsage {
  readonly costs: (number | null)[] = [];
  readonly clock = new TrialClock();
  readonly inFlight = new Set<Promise<unknown>>();
  sawOutage = false;
  /** The cost cap kept one of the calls from being made. */
  isCutShort = false;
}

/** Watches a run's model calls. It enforces the cost cap, and stops the run when a model is down or refuses the key. */
export class ModelMonitor {
  private readonly failuresInARow = new Map<string, number>();
  private fault: StopReason | undefined;
  private isCapReached = false;
  private spentHere = 0;
  private highestCost = 0;

  /** A stored `run` counts its spending in the store, where every process that runs its trials adds to one total. */
  constructor(
    private readonly plan: Plan,
    readonly run?: { store: RunStore; id: string; concurrency: number },
  ) {}

  get stopReason(): StopReason | undefined {
    return this.fault ?? (this.isCapReached ? 'cost-cap' : undefined);
  }

  /** Reads the run's total, and returns what is left under the cap. */
  async checkCap(): Promise<number> {
    const { maxCost } = this.plan;
    if (maxCost === undefined) return Number.POSITIVE_INFINITY;
    const spent = this.run ? await this.run.store.cost(this.run.id) : this.spentHere;
    // Ten calls at 0.1 must reach 1, whatever the rounding.
    const left = maxCost * (1 - 1e-9) - spent;
    this.isCapReached ||= left <= 0;
    return left;
  }

  /** Wraps a model for one trial, so that each call is added to the trial's `usage`. */
  watch(model: NamedModel, usage: TrialUsage, runSignal?: AbortSignal): ChatModel {
    return async (request) => {
      const start = performance.now();
      // Near the cap, a trial makes one call at a time, so that it passes the cap by one call at most.
      while ((await this.isNearCap()) && usage.inFlight.size > 0) await Promise.allSettled(usage.inFlight);
      usage.clock.exclude(start);
      this.refuseAtCap(usage);
      const own = request.signal;
      const signal = own && runSignal ? AbortSignal.any([own, runSignal]) : (own ?? runSignal);
      const reply = this.call(model, { ...request, signal }, usage);
      usage.inFlight.add(reply);
      return reply.finally(() => usage.inFlight.delete(reply));
    };
  }

  /** Counts a trial that a worker ran. `stopReason` comes from the worker's own monitor. */
  addRemoteTrial({ model, outage }: Trial, stopReason?: StopReason): void {
    if (stopReason === 'refused') this.fault = stopReason;
    this.isCapReached ||= stopReason === 'cost-cap';
    if (outage) this.countFailure(model);
    else this.failuresInARow.delete(model);
  }

  private async isNearCap(): Promise<boolean> {
    return (await this.checkCap()) <= this.highestCost * (this.run?.concurrency ?? 1) * MAX_PARALLEL_CALLS;
  }

  private refuseAtCap(usage: TrialUsage): void {
    if (!this.isCapReached) return;
    usage.isCutShort = true;
    throw new ModelError('the cost cap was reached');
  }

  private async call({ id, chat }: NamedModel, request: ModelRequest, usage: TrialUsage) {
    const price = this.plan.prices[id];
    const uncharged: number[] = [];
    const onFailedAttempt = (tokens: TokenUsage): void => {
      const cost = costOf(tokens, price);
      usage.costs.push(cost ?? 0);
      uncharged.push(cost ?? this.estimate(id, request));
    };
    const beforeRetry = async (): Promise<void> => {
      await this.charge(sum(uncharged.splice(0)), usage);
      await this.checkCap();
      this.refuseAtCap(usage);
    };
    const start = performance.now();
    try {
      const reply = await chat({ ...request, onFailedAttempt, beforeRetry });
      if (reply.milliseconds !== undefined)
        usage.clock.exclude(start, performance.now() - reply.milliseconds);
      const cost = costOf(reply.usage, price);
      usage.costs.push(cost);
      uncharged.push(cost ?? 0);
      // A cost that cannot be counted is treated as over the cap.
      this.isCapReached ||= this.plan.maxCost !== undefined && cost === null;
      this.failuresInARow.delete(id);
      return reply;
    } catch (error) {
      if (error instanceof ModelError && error.isOutage) {
        usage.sawOutage = true;
        if (error.isRefusal) this.fault = 'refused';
        this.countFailure(id);
      }
      throw error;
    } finally {
      await this.charge(sum(uncharged), usage);
    }
  }

  /** Estimates a failed attempt with no token counts, such as one that timed out. This counts only toward the cap. */
  private estimate(id: string, { messages, tools }: ModelRequest): number {
    const price = this.plan.prices[id];
    if (!price?.input && !price?.output) return 0;
    const input = JSON.stringify([messages, tools]).length / CHARACTERS_PER_TOKEN;
    const output = this.plan.maxTokens ?? LONG_REPLY_TOKENS;
    return Math.max(this.highestCost, costOf({ input, output }, price) ?? 0);
  }

  private async charge(usd: number, { clock }: TrialUsage): Promise<void> {
    if (usd === 0) return;
    this.highestCost = Math.max(this.highestCost, usd);
    const start = performance.now();
    this.spentHere += usd;
    await this.run?.store.addCost(this.run.id, usd);
    await this.checkCap();
    clock.exclude(start);
  }

  private countFailure(id: string): void {
    const failures = (this.failuresInARow.get(id) ?? 0) + 1;
    this.failuresInARow.set(id, failures);
    if (failures >= MAX_FAILURES_IN_A_ROW) this.fault ??= 'unreachable';
  }
}
