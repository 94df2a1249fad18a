import { expect, it } from 'vitest';
import { errorForLog } from './error-for-log.ts';
import { readOtlpProtocol } from './otel-settings.ts';
import { parseTraceparent } from './trace-context.ts';

const ENDPOINT = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://collector.test:4318' };

it.each([
  [{}, undefined],
  [{ OTEL_SERVICE_NAME: 'guard', OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }, undefined],
  [{ ...ENDPOINT, OTEL_SDK_DISABLED: 'TRUE' }, undefined],
  [{ ...ENDPOINT, OTEL_TRACES_EXPORTER: 'none' }, undefined],
  [ENDPOINT, 'http/protobuf'],
  [{ OTEL_TRACES_EXPORTER: 'console, otlp' }, 'http/protobuf'],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'https://collector.test/v1/traces' }, 'http/protobuf'],
  [
    { ...ENDPOINT, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/json' },
    'http/json',
  ],
])('reads %o as %s', (environment, protocol) => {
  expect(readOtlpProtocol(environment, expect.unreachable)).toBe(protocol);
});

it.each([
  ['OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc'],
  ['OTEL_TRACES_EXPORTER', 'zipkin'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'collector.test:4318'],
])('turns spans off with a warning if %s is %s', (name, value) => {
  const warnings = [];
  expect(readOtlpProtocol({ ...ENDPOINT, [name]: value }, (text) => warnings.push(text))).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining(name)]);
});

it('reads only a valid traceparent', () => {
  const [traceId, spanId] = ['ab'.repeat(16), 'cd'.repeat(8)];
  for (const header of [`00-${traceId}-${spanId}-01`, `01-${traceId}-${spanId}-01-more`])
    expect(parseTraceparent(header)).toEqual({ traceId, spanId, traceFlags: 1 });
  const invalid = [
    `00-${traceId}-${spanId}-01-more`,
    `ff-${traceId}-${spanId}-01`,
    `00-${'0'.repeat(32)}-${spanId}-01`,
    `00-${traceId}-${'0'.repeat(16)}-01`,
    `00-${traceId}-${spanId}`,
  ];
  expect(invalid.filter(parseTraceparent)).toEqual([]);
});

it("leaves out an error's message, even where it looks like a stack", () => {
  const text = errorForLog(new RangeError('private\n    at private (file.js:1:1)'));
  expect(text).toMatch(/^RangeError at .*monitoring\.test\.ts/);
  expect(text + errorForLog('private')).not.toContain('private');
});
