import { AsyncLocalStorage } from 'node:async_hooks';

/** The span that the current work belongs to. It is plain data, so that it can be sent to another process. */
export interface TraceContext {
  traceId: string;
  spanId: string;
  traceFlags: number;
  /** Turns a reading of `clock` into the time of day. Absent if spans are off, and this is the caller's own span. */
  clockOffset?: number;
}

const TRACEPARENT = /^(?!ff)([\da-f]{2})-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(-|$)/;

/** Reads a W3C `traceparent` header. The log needs its id even when the SDK, which could read it too, is not loaded. */
export function parseTraceparent(header: string | undefined): TraceContext | undefined {
  const [, version, traceId, spanId, flags = '', more] = TRACEPARENT.exec(header ?? '') ?? [];
  if (!traceId || !spanId || (version === '00' && more)) return undefined;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16) };
}

export function formatTraceparent({ traceId, spanId, traceFlags }: TraceContext): string {
  return `00-${traceId}-${spanId}-0${traceFlags & 1}`;
}

const storage = new AsyncLocalStorage<TraceContext | undefined>();

export const currentTrace = (): TraceContext | undefined => storage.getStore();

/** The storage slows every promise once it is used, so a server that sees no trace never uses it. */
export function withTrace<Result>(trace: TraceContext | undefined, work: () => Result): Result {
  return trace === currentTrace() ? work() : storage.run(trace, work);
}
