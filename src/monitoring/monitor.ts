import type { Environment } from '../util/files/index.ts';
import { withTimeout } from '../util/index.ts';
import { type CheckEvent, clock, onEvent, type ReportedEvent } from './events.ts';
import type { Log } from './json-log.ts';
import type { FinishedRequest, ServerState } from './metrics.ts';
import { readOtlpProtocol } from './otel-settings.ts';
import { parseTraceparent, type TraceContext } from './trace-context.ts';

interface StartedRequest extends Pick<FinishedRequest, 'method' | 'route'> {
  traceparent: string | undefined;
  needsSpan: boolean;
}

/** Turns the events of a server and its workers into metrics, spans and log lines. */
export interface Monitor {
  /** The request's work must run inside `withTrace(trace, …)`. */
  startRequest(request: StartedRequest): { trace: TraceContext | undefined; end(status: number): void };
  /** Takes an event from a worker. */
  record(event: ReportedEvent): void;
  /** Prometheus text. */
  metrics(state: ServerState): Promise<string>;
  /** Exports the last spans. Never rejects, and gives up on a collector that does not answer. */
  stop(): Promise<void>;
}

const FLUSH_TIMEOUT_MS = 2000;

async function startSpansIfConfigured(environment: Environment, log: Log) {
  const protocol = readOtlpProtocol(environment, (message) => log(message, 'warn'));
  if (!protocol) return undefined;
  // The SDK reads only the process's variables, and some of these may come from `.env`.
  for (const [name, value] of Object.entries(environment))
    if (name.startsWith('OTEL_')) process.env[name] ??= value;
  return (await import('./spans.ts')).startSpans(protocol, log);
}

function logHeldCall(event: CheckEvent & ReportedEvent, log: Log): void {
  if (!event.heldMessage) return;
  const { channel, verdict, shadowVerdict, rule, tool, approvalId, policyDigest, trace } = event;
  const fields = { channel, verdict, shadowVerdict, rule, tool, approvalId, policyDigest };
  const level = rule === 'guard.error' ? 'error' : shadowVerdict ? 'info' : 'warn';
  log(event.heldMessage, level, { event: 'held', ...fields, traceId: trace?.traceId, spanId: trace?.spanId });
}

export async function startMonitor(environment: Environment, log: Log): Promise<Monitor> {
  const metrics = (await import('./metrics.ts')).createMetrics();
  const spans = await startSpansIfConfigured(environment, log);
  function record(event: ReportedEvent): void {
    metrics.record(event);
    spans?.record(event);
    if (event.type === 'check') logHeldCall(event, log);
    if (event.type === 'log') log(event.message, event.level, event.fields);
  }
  onEvent(record);

  return {
    record,
    startRequest({ method, route, traceparent, needsSpan }) {
      const startedAt = clock();
      const caller = parseTraceparent(traceparent);
      const span = needsSpan ? spans?.startRequest({ method, route }, caller) : undefined;
      return {
        trace: span?.trace ?? caller,
        end(status) {
          metrics.recordRequest({ method, route, status, seconds: (clock() - startedAt) / 1000 });
          span?.end(status);
        },
      };
    },
    metrics: metrics.render,
    async stop() {
      await withTimeout(FLUSH_TIMEOUT_MS, () => spans?.flush()).catch(() =>
        log('The last spans could not be exported.', 'warn'),
      );
    },
  };
}
