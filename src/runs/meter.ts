import { sumIfKnown } from '../core/numbers.ts';
import type { Plan, StopReason } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import { type ChatModel, ModelError } from '../models/chat.ts';
import { costOf } from '../models/pricing.ts';
import type { NamedModel } from './kit.ts';

const OUTAGE_STREAK = 8;

/** One trial's model calls. */
export interface Bill {
  costs: (number | null)[];
  sawOutage: boolean;
}

/** Watches every model call of a run, and says when no further trial should start. */
export class Meter {
  private readonly failures = new Map<string, number>();
  private isDown = false;

  constructor(
    private readonly plan: Plan,
    private spent: number | null = 0,
  ) {}

  /** A cost that cannot be counted is taken to be over the cap. */
  get stopReason(): StopReason | undefined {
    const { maxCost } = this.plan;
    if (this.isDown) return 'unreachable';
    return maxCost !== undefined && (this.spent ?? maxCost) >= maxCost ? 'cost-cap' : undefined;
  }

  /** The model for one trial, which adds each call to its `bill`. */
  watch({ id, chat }: NamedModel, bill: Bill, signal?: AbortSignal): ChatModel {
    return async (request) => {
      try {
        const both =
          request.signal && signal ? AbortSignal.any([request.signal, signal]) : (request.signal ?? signal);
        const reply = await chat({ ...request, signal: both });
        const cost = costOf(reply.usage, this.plan.prices[id]);
        bill.costs.push(cost);
        this.spent = sumIfKnown([this.spent, cost]);
        this.failures.delete(id);
        return reply;
      } catch (error) {
        if (error instanceof ModelError && error.isOutage) {
          bill.sawOutage = true;
          this.noteOutage(id);
        }
        throw error;
      }
    };
  }

  /** For a trial that a worker played, whose calls this meter could not watch. */
  add({ model, costUsd, outage }: Trial): void {
    this.spent = sumIfKnown([this.spent, costUsd]);
    if (outage) this.noteOutage(model);
    else this.failures.delete(model);
  }

  private noteOutage(id: string): void {
    const streak = (this.failures.get(id) ?? 0) + 1;
    this.failures.set(id, streak);
    this.isDown ||= streak >= OUTAGE_STREAK;
  }
}
