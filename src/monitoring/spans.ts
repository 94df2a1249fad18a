import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from '@opentelemetry/sdk-trace-base';
import manifest from '../../package.json' with { type: 'json' };
import { clock, type ReportedEvent } from './events.ts';
import type { Log } from './json-log.ts';
import type { FinishedRequest } from './metrics.ts';
import type { OtlpProtocol } from './otel-settings.ts';
import { createSpanExporter } from './span-exporter.ts';
import type { TraceContext } from './trace-context.ts';

type TimedEvent = Extract<ReportedEvent, { startedAt: number }>;
type SpanDescription = { name: string; kind?: SpanKind; attributes: Attributes; errorType?: string };

function describe(event: TimedEvent): SpanDescription {
  if (event.type === 'check') {
    const attributes = {
      'mantlet.channel': event.channel,
      'mantlet.verdict': event.verdict,
      'mantlet.shadow_verdict': event.shadowVerdict,
      'mantlet.rule': event.rule,
      'mantlet.approval.id': event.approvalId,
      'mantlet.policy.digest': event.policyDigest,
      'gen_ai.tool.name': event.tool,
    };
    return {
      name: 'mantlet.check',
      attributes,
      errorType: event.rule === 'guard.error' ? event.rule : undefined,
    };
  }
  if (event.type === 'inspection') {
    const { channel, source, isFlagged } = event;
    const attributes = { 'mantlet.channel': channel, 'mantlet.source': source, 'mantlet.flagged': isFlagged };
    return { name: 'mantlet.inspect', attributes };
  }
  const { method, host, port, status = 0, isComplete } = event;
  const attributes = {
    'http.request.method': method,
    'http.response.status_code': event.status,
    'server.address': host,
    'server.port': port,
  };
  const errorType = status >= 400 ? String(status) : isComplete ? undefined : 'incomplete';
  return { name: 'mantlet.upstream', kind: SpanKind.CLIENT, attributes, errorType };
}

/** Starts the SDK. Nothing is registered globally, so a user's own instrumentation of this process is left alone. */
export async function startSpans(protocol: OtlpProtocol, log: Log) {
  const ids = new RandomIdGenerator();
  /** A span is made when its work has ended, but the upstream needs the id before that. */
  let givenSpanId: string | undefined;
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'mantlet', 'service.version': manifest.version }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: {
      generateTraceId: ids.generateTraceId,
      generateSpanId: () => givenSpanId ?? ids.generateSpanId(),
    },
    spanProcessors: [new BatchSpanProcessor(await createSpanExporter(protocol, log))],
  });
  const tracer = provider.getTracer('mantlet', manifest.version);

  function start({ name, kind, attributes }: SpanDescription, startTime: number, parent?: TraceContext) {
    const context = parent
      ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: parent.clockOffset === undefined })
      : ROOT_CONTEXT;
    const span = tracer.startSpan(name, { kind, attributes, startTime }, context);
    function end(endTime: number, errorType: string | undefined): void {
      if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
      span.end(endTime);
    }
    return { span, end };
  }

  return {
    startRequest(
      { method, route }: Pick<FinishedRequest, 'method' | 'route'>,
      caller: TraceContext | undefined,
    ) {
      const now = Date.now();
      const clockOffset = now - clock();
      const attributes = { 'http.request.method': method, 'http.route': route };
      const { span, end } = start(
        { name: `${method} ${route}`, kind: SpanKind.SERVER, attributes },
        now,
        caller,
      );
      const { traceId, spanId, traceFlags } = span.spanContext();
      return {
        trace: { traceId, spanId, traceFlags, clockOffset },
        end(status: number): void {
          span.setAttribute('http.response.status_code', status);
          end(clock() + clockOffset, status >= 500 ? String(status) : undefined);
        },
      };
    },

    record(event: ReportedEvent): void {
      const offset = event.trace?.clockOffset;
      if (offset === undefined || !('startedAt' in event)) return;
      const description = describe(event);
      givenSpanId = event.type === 'upstream' ? event.spanId : undefined;
      const { end } = start(description, event.startedAt + offset, event.trace);
      givenSpanId = undefined;
      end(event.endedAt + offset, description.errorType);
    },

    flush: (): Promise<void> => provider.shutdown(),
  };
}
