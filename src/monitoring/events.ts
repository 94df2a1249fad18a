import type { LogFields, LogLevel } from './json-log.ts';
import { currentTrace, type TraceContext } from './trace-context.ts';

// Events hold only values from fixed lists, numbers, and names that the operator chose. Whatever is added here can
// reach a label, a span or a log.

/** Milliseconds on a clock that all of a machine's processes share, and that never goes back. */
export const clock = (): number => Number(process.hrtime.bigint()) / 1e6;

interface Timed {
  /** A reading of `clock`. The work ends when it is reported. */
  startedAt: number;
}

export interface CheckEvent extends Timed {
  type: 'check';
  channel: string;
  verdict: string;
  shadowVerdict?: string;
  rule: string;
  /** Only a name from the policy or from a tool's definition, since one that a model made up can carry content. */
  tool?: string;
  approvalId?: string;
  policyDigest?: string;
  /** The log's line for a call that is held, or would have been. */
  heldMessage?: string;
}

export interface InspectionEvent extends Timed {
  type: 'inspection';
  channel: string;
  source: string;
  isFlagged: boolean;
}

export interface UpstreamEvent extends Timed {
  type: 'upstream';
  method: string;
  host: string;
  port: number;
  /** The id that the upstream was told. */
  spanId?: string;
  /** Absent if there was no reply. */
  status?: number;
  isComplete: boolean;
}

type CountedEvent =
  | { type: 'store-error' }
  | { type: 'span-export-error' }
  | { type: 'webhook'; outcome: 'delivered' | 'retried' | 'failed' };

/** A worker's line for the server's log. */
type LogEvent = { type: 'log'; message: string; level: LogLevel; fields?: LogFields };

type MonitorEvent = CheckEvent | InspectionEvent | UpstreamEvent | CountedEvent | LogEvent;

/** Plain data, so that it can be sent to another process. */
export type ReportedEvent = MonitorEvent & { endedAt: number; trace?: TraceContext };

let listener: ((event: ReportedEvent) => void) | undefined;

/** A server's monitor listens, and in each of its workers a function that sends the event there. */
export function onEvent(next: (event: ReportedEvent) => void): void {
  listener = next;
}

/** Tells the server's monitor what has happened. It does nothing in a process that has none. */
export function report(event: MonitorEvent): void {
  listener?.({ ...event, endedAt: clock(), trace: currentTrace() });
}
