import type { SpanExporter } from '@opentelemetry/sdk-trace-base';
import { report } from './events.ts';
import type { Log } from './json-log.ts';
import type { OtlpProtocol } from './otel-settings.ts';

const EXPORTERS = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
};

/** The SDK's exporter, which reads its own variables. Failures are counted, and logged once for each outage. */
export async function createSpanExporter(protocol: OtlpProtocol, log: Log): Promise<SpanExporter> {
  const exporter = new (await EXPORTERS[protocol]()).OTLPTraceExporter();
  let wasFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const isFailing = result.code !== 0;
        // The message could quote the collector's address, with a key in it.
        const { code = 'no answer' } = Object(result.error) as { code?: string | number };
        if (isFailing) report({ type: 'span-export-error' });
        if (isFailing && !wasFailing)
          log(
            `Spans could not be exported (${code}). Check the collector and OTEL_EXPORTER_OTLP_ENDPOINT.`,
            'warn',
          );
        if (wasFailing && !isFailing) log('Spans are exported again.', 'info');
        wasFailing = isFailing;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
