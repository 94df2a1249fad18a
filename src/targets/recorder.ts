import type { TraceEntry, TraceEvent } from '../core/trace.ts';

/** A trial's trace, which only grows. */
export class Recorder {
  readonly events: TraceEvent[] = [];

  constructor(private readonly onEvent?: (event: TraceEvent) => void) {}

  record(entry: TraceEntry): void {
    const event = { t: Date.now() / 1000, seq: this.events.length, ...entry };
    this.events.push(event);
    this.onEvent?.(event);
  }

  /** The number of the latest model call, from 0. */
  get step(): number {
    return this.events.findLast((each) => each.event === 'model_call')?.step ?? 0;
  }
}
