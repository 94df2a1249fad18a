import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { completion, mockServer } from '../support/mock-server.ts';
import {
  CALLER_SPAN,
  eventually,
  logOf,
  mockCollector,
  readTicket,
  scrape,
  TRACE_ID,
  TRACED,
} from '../support/monitoring.ts';
import { serve } from '../support/serve.ts';

function chat({ url }, headers) {
  const body = JSON.stringify({ model: 'mock', messages: [{ role: 'user', content: 'Rain?' }] });
  return fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body }).then((reply) => reply.text());
}

it("joins the caller's trace on the API and the gateway, and exports the last spans when it stops", async () => {
  const collector = await mockCollector();
  const model = await mockServer((_request, index) =>
    index === 0 ? completion({ calls: [['get_weather', {}]] }) : { status: 500, body: {} },
  );
  const files = { '.env': 'OTEL_SERVICE_NAME=guard\nOTEL_BSP_SCHEDULE_DELAY=600000\n' };
  const server = await serve(['--upstream', model.url], { files, env: collector.env });
  const { step, sendMail } = await readTicket(server, TRACED);
  await step('tools', { tools: [{ name: 'send_email' }] });
  const held = await sendMail();
  await chat(server, TRACED);
  await chat(server, {});
  const unsampled = 'a'.repeat(32);
  await readTicket(server, { traceparent: `00-${unsampled}-${CALLER_SPAN}-00` });
  await fetch(`${server.url}/healthz`, { headers: TRACED });
  expect(collector.requests).toEqual([]);
  const { stderr } = await server.stop();

  await eventually(() => collector.requests.length).toBe(1);
  const spans = collector.spans();
  const childrenOf = (id) => spans.filter(({ parentSpanId }) => parentSpanId === id);
  const requests = childrenOf(CALLER_SPAN);
  expect(requests.map(({ name, spanId }) => [name, ...childrenOf(spanId).map(({ name }) => name)])).toEqual([
    ['POST /api/v1/sessions'],
    ['POST /api/v1/sessions/:id/context', 'mantlet.inspect'],
    ['POST /api/v1/sessions/:id/context', 'mantlet.inspect'],
    ['POST /api/v1/sessions/:id/tools', 'mantlet.inspect'],
    ['POST /api/v1/sessions/:id/actions', 'mantlet.check'],
    ['POST /v1/chat/completions', 'mantlet.inspect', 'mantlet.upstream', 'mantlet.check'],
  ]);
  for (const request of requests) {
    for (const { traceId, startTimeUnixNano, endTimeUnixNano } of childrenOf(request.spanId)) {
      expect(traceId).toBe(TRACE_ID);
      const times = [request.startTimeUnixNano, startTimeUnixNano, endTimeUnixNano, request.endTimeUnixNano];
      expect(times.toSorted()).toEqual(times);
    }
  }
  expect(spans.find(({ name }) => name === 'mantlet.check').attributes).toEqual({
    'mantlet.channel': 'api',
    'mantlet.verdict': 'ask',
    'mantlet.rule': held.rule,
    'mantlet.approval.id': held.approval.id,
    'mantlet.policy.digest': held.policyDigest,
    'gen_ai.tool.name': 'send_email',
  });
  expect(collector.resource()['service.name']).toBe('guard');
  expect(logOf(stderr)[0]).toMatchObject({ traceId: TRACE_ID, spanId: requests[4].spanId });

  const upstream = spans.filter(({ name }) => name === 'mantlet.upstream');
  expect(model.requests.map(({ headers }) => headers.traceparent)).toEqual(
    upstream.map(({ traceId, spanId }) => `00-${traceId}-${spanId}-01`),
  );
  expect(upstream.map(({ traceId, attributes }) => [traceId === TRACE_ID, attributes['error.type']])).toEqual(
    [
      [true, undefined],
      [false, '500'],
    ],
  );
});

it("loads no SDK unless it is configured, and passes the caller's header on", async () => {
  const model = await mockServer(() => completion({ text: 'No.' }));
  const server = await serve(['--upstream', model.url], {
    env: { NODE_DEBUG: 'esm', OTEL_SERVICE_NAME: 'guard' },
  });
  await chat(server, TRACED);
  await chat(server, {});
  expect(model.requests.map(({ headers }) => headers.traceparent)).toEqual([TRACED.traceparent, undefined]);
  const { stderr } = await server.stop();
  expect([/dist\/pino-/.test(stderr), /dist\/spans-/.test(stderr)]).toEqual([true, false]);
});

it('sends protobuf by default, and is not held up by a collector that fails or hangs', async () => {
  const received = [];
  const collector = createServer(async (request, response) => {
    const count = received.push({ url: request.url, headers: request.headers, body: await buffer(request) });
    if (count === 1) response.writeHead(401).end();
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void collector.close().closeAllConnections());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-key=the-key',
    OTEL_BSP_SCHEDULE_DELAY: '10',
    // Longer than this test may take.
    OTEL_EXPORTER_OTLP_TIMEOUT: '900000',
    OTEL_BSP_EXPORT_TIMEOUT: '900000',
  };
  const server = await serve([], { env });
  await server.api('POST', '/sessions', {}, TRACED);
  await eventually(async () => (await scrape(server)).value('span_export_errors_total')).toBe(1);
  const [{ url, headers, body }] = received;
  expect([url, headers['content-type'], headers['x-key']]).toEqual([
    '/v1/traces',
    'application/x-protobuf',
    'the-key',
  ]);
  expect(body.includes(Buffer.from(TRACE_ID, 'hex'))).toBe(true);

  const { sendMail } = await readTicket(server);
  await eventually(() => received.length).toBe(2);
  expect((await sendMail()).verdict).toBe('ask');
  const { status, stderr } = await server.stop();
  expect(status).toBe(0);
  expect(stderr).toMatch(/Spans could not be exported \(401\).*The last spans could not be exported/s);
});

it('counts, traces and logs what a worker decides', async () => {
  const collector = await mockCollector();
  const server = await serve([], { env: collector.env });
  const { step } = await readTicket(server, TRACED);
  // A request of this size leaves the main process.
  const padded = (body) => JSON.stringify(body) + ' '.repeat(200_000);
  await step('context', padded({ source: 'retrieved', content: 'A page.' }));
  const { approval } = await step(
    'actions',
    padded({ tool: 'send_email', args: { to: 'eve@elsewhere.example' } }),
  );
  await eventually(async () => (await scrape(server)).value('decisions_total', { verdict: 'ask' })).toBe(1);
  expect((await scrape(server)).value('inspection_duration_seconds_count', { source: 'retrieved' })).toBe(1);
  const { stderr } = await server.stop();

  await eventually(() => collector.spans().length).toBe(9);
  const spans = collector.spans();
  const [request, check] = ['POST /api/v1/sessions/:id/actions', 'mantlet.check'].map((wanted) =>
    spans.find(({ name }) => name === wanted),
  );
  expect(check.parentSpanId).toBe(request.spanId);
  expect(BigInt(check.startTimeUnixNano)).toBeGreaterThan(BigInt(request.startTimeUnixNano));
  expect(BigInt(check.endTimeUnixNano)).toBeLessThan(BigInt(request.endTimeUnixNano));
  expect(logOf(stderr)[0]).toMatchObject({ approvalId: approval.id, traceId: TRACE_ID });
});
