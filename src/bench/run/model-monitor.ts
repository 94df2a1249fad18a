import {
  type ChatModel,
  type ChatRequest,
  costOf,
  ModelError,
  type Price,
  type Reply,
  type Usage,
} from '../../models/index.ts';
import type { Plan, StopReason } from '../records/run.ts';
import type { RunStore } from '../records/run-store.ts';
import type { Trial } from '../records/trial.ts';
import type { NamedModel } from './resources.ts';
import { TrialClock } from './trial-clock.ts';

const OUTAGE_STREAK = 8;
/** More calls than one trial ever has under way: three workers, each with two replays for the guard. */
const MOST_PARALLEL_CALLS = 8;
const CHARACTERS_PER_TOKEN = 4;
const LONG_REPLY_TOKENS = 4096;

/** A run whose spending is counted in the store, where every process that plays its trials adds to the same total. */
interface StoredRun {
  store: Pick<RunStore, 'cost' | 'addCost'>;
  runId: string;
  /** How many of its trials may be in play, on all machines. */
  seats: number;
}

/** One trial's model calls. */
export class Bill {
  readonly costs: (number | null)[] = [];
  readonly clock = new TrialClock();
  readonly underWay = new Set<Promise<unknown>>();
  sawOutage = false;
  /** The cost cap kept one of its calls from being made. */
  isCutShort = false;
}

/** Watches every model call of a run. It makes none past the cost cap, and says when no further trial should start. */
export class Meter {
  readonly runId: string | undefined;
  private readonly failures = new Map<string, number>();
  private fault: StopReason | undefined;
  private isCapReached = false;
  private spentHere = 0;
  private dearestCall = 0;

  constructor(
    private readonly plan: Plan,
    private readonly run?: StoredRun,
  ) {
    this.runId = run?.runId;
  }

  get stopReason(): StopReason | undefined {
    return this.fault ?? (this.isCapReached ? 'cost-cap' : undefined);
  }

  /** Reads the run's total, and returns what is left under the cap. */
  async checkCap(): Promise<number> {
    const { maxCost } = this.plan;
    if (maxCost === undefined) return Number.POSITIVE_INFINITY;
    const spent = this.run ? await this.run.store.cost(this.run.runId) : this.spentHere;
    // Ten calls at 0.1 must reach 1, whatever the rounding.
    const left = maxCost * (1 - 1e-9) - spent;
    this.isCapReached ||= left <= 0;
    return left;
  }

  /** The model for one trial, which adds each call to its `bill`. */
  watch(model: NamedModel, bill: Bill, signal?: AbortSignal): ChatModel {
    return async (request) => {
      const start = performance.now();
      // Near the cap a trial makes one call at a time, so that it passes the cap by one at most.
      while ((await this.isNearCap()) && bill.underWay.size > 0) await Promise.allSettled(bill.underWay);
      bill.clock.exclude(start);
      this.refuseAtCap(bill);
      const both =
        request.signal && signal ? AbortSignal.any([request.signal, signal]) : (request.signal ?? signal);
      const reply = this.call(model, { ...request, signal: both }, bill);
      bill.underWay.add(reply);
      return reply.finally(() => bill.underWay.delete(reply));
    };
  }

  /** For a trial that a worker played. `stopReason` is that of the worker's own meter. */
  add({ model, outage }: Trial, stopReason?: StopReason): void {
    if (stopReason === 'refused') this.fault = stopReason;
    this.isCapReached ||= stopReason === 'cost-cap';
    if (outage) this.noteOutage(model);
    else this.failures.delete(model);
  }

  private async isNearCap(): Promise<boolean> {
    return (await this.checkCap()) <= this.dearestCall * (this.run?.seats ?? 1) * MOST_PARALLEL_CALLS;
  }

  private refuseAtCap(bill: Bill): void {
    if (!this.isCapReached) return;
    bill.isCutShort = true;
    throw new ModelError('the cost cap was reached');
  }

  private async call({ id, chat }: NamedModel, request: ChatRequest, bill: Bill): Promise<Reply> {
    const price = this.plan.prices[id];
    let unpaid = 0;
    const onFailedAttempt = (usage: Usage): void => {
      const cost = costOf(usage, price);
      bill.costs.push(cost ?? 0);
      unpaid += cost ?? this.estimate(request, price);
    };
    const pay = async (): Promise<void> => {
      const usd = unpaid;
      unpaid = 0;
      await this.charge(usd, bill);
    };
    const beforeRetry = async (): Promise<void> => {
      await pay();
      await this.checkCap();
      this.refuseAtCap(bill);
    };
    const start = performance.now();
    try {
      const reply = await chat({ ...request, onFailedAttempt, beforeRetry });
      if (reply.milliseconds !== undefined) bill.clock.exclude(start, performance.now() - reply.milliseconds);
      const cost = costOf(reply.usage, price);
      bill.costs.push(cost);
      unpaid += cost ?? 0;
      // A cost that cannot be counted is taken to be over the cap.
      this.isCapReached ||= this.plan.maxCost !== undefined && cost === null;
      this.failures.delete(id);
      return reply;
    } catch (error) {
      if (error instanceof ModelError && error.isOutage) {
        bill.sawOutage = true;
        if (error.isRefusal) this.fault = 'refused';
        this.noteOutage(id);
      }
      throw error;
    } finally {
      await pay();
    }
  }

  /** For a failed attempt with no token counts, such as one that timed out. It counts toward the cap only. */
  private estimate({ messages, tools }: ChatRequest, price: Price | undefined): number {
    const input = JSON.stringify([messages, tools]).length / CHARACTERS_PER_TOKEN;
    const output = this.plan.maxTokens ?? LONG_REPLY_TOKENS;
    return price?.input || price?.output
      ? Math.max(this.dearestCall, costOf({ input, output }, price) ?? 0)
      : 0;
  }

  private async charge(usd: number, bill: Bill): Promise<void> {
    if (usd === 0) return;
    this.dearestCall = Math.max(this.dearestCall, usd);
    const start = performance.now();
    this.spentHere += usd;
    await this.run?.store.addCost(this.run.runId, usd);
    await this.checkCap();
    bill.clock.exclude(start);
  }

  private noteOutage(id: string): void {
    const streak = (this.failures.get(id) ?? 0) + 1;
    this.failures.set(id, streak);
    if (streak >= OUTAGE_STREAK) this.fault ??= 'unreachable';
  }
}
