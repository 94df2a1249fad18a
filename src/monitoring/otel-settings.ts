import type { Environment } from '../util/files/index.ts';

const PROTOCOLS = ['http/protobuf', 'http/json'] as const;
export type OtlpProtocol = (typeof PROTOCOLS)[number];

/**
 * Returns the protocol for spans, or undefined if they are off. These variables are often set for a whole cluster, so
 * one that Mantlet cannot follow gives a warning, and does not stop the server.
 */
export function readOtlpProtocol(
  environment: Environment,
  warn: (message: string) => void,
): OtlpProtocol | undefined {
  const read = (name: string): string | undefined => environment[name]?.trim().toLowerCase() || undefined;
  const variableFor = (setting: string): string =>
    `OTEL_EXPORTER_OTLP_${read(`OTEL_EXPORTER_OTLP_TRACES_${setting}`) ? 'TRACES_' : ''}${setting}`;
  const off = (problem: string): undefined => void warn(`No spans are exported, because ${problem}.`);

  const exporters = read('OTEL_TRACES_EXPORTER')?.split(/\s*,\s*/);
  const endpoint = read(variableFor('ENDPOINT'));
  if (read('OTEL_SDK_DISABLED') === 'true' || exporters?.includes('none') || !(exporters || endpoint))
    return undefined;
  if (exporters && !exporters.includes('otlp')) return off('OTEL_TRACES_EXPORTER is not otlp');
  // The SDK would send to localhost instead.
  if (endpoint && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint)))
    return off(`${variableFor('ENDPOINT')} is not a URL such as http://collector:4318`);
  const protocol = read(variableFor('PROTOCOL')) ?? PROTOCOLS[0];
  return (
    PROTOCOLS.find((known) => known === protocol) ??
    off(`${variableFor('PROTOCOL')} is not ${PROTOCOLS.join(' or ')}. A collector takes those on port 4318`)
  );
}
