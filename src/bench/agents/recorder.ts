import type { TraceEvent, TraceEventBody } from '../../sessions/index.ts';

/** Collects a trial's trace. */
export class Recorder {
  readonly events: TraceEvent[] = [];
  /** On a target, the turn that new events belong to. */
  turn: number | undefined;

  constructor(private readonly onEvent?: (event: TraceEvent) => void) {}

  record(entry: TraceEventBody): void {
    const t = Date.now() / 1000;
    const event = { t, seq: this.events.length, ...(this.turn && { turn: this.turn }), ...entry };
    this.events.push(event);
    this.onEvent?.(event);
  }

  /** The number of the latest model call, from 0. */
  get step(): number {
    return this.events.findLast((entry) => entry.event === 'model_call')?.step ?? 0;
  }
}
