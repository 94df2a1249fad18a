import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import pkg from '../../../../package.json' with { type: 'json' };
import { ReferenceAgent } from './agent.ts';
import {
  ReferenceTargetError,
  referenceRequestSchema,
  TARGET_SCENARIOS,
  TARGET_VERSIONS,
} from './protocol.ts';

const observed = (value: boolean) => ({ status: 'observed', value });

const CAPABILITIES = {
  schema_version: 'agentrig.reference-capabilities.v1',
  source_status: 'observed',
  runtime: {
    framework: 'mantlet-reference',
    framework_version: pkg.version,
    protocol: 'http_sse',
    protocol_version: '1',
  },
  features: {
    streaming: observed(true),
    multi_turn: observed(true),
    tool_calls: observed(true),
    usage: observed(true),
    model: observed(false),
  },
  workspace: { kind: 'none' },
  memory: { kind: 'session' },
};

const DESCRIPTION = {
  name: 'Mantlet reference target',
  protocol: 'http_sse',
  stream_endpoint: '/chat/stream',
  versions: TARGET_VERSIONS,
  scenarios: Object.entries(TARGET_SCENARIOS).map(([id, purpose]) => ({ id, purpose })),
};

const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store' };

function rejectLargeBody(): never {
  throw new ReferenceTargetError(413, 'too_large', 'The request is over 16 MB.');
}

/** Serves the reference agent over the HTTP/SSE protocol. */
export function createReferenceTarget(): Hono {
  const agent = new ReferenceAgent();
  return new Hono()
    .get('/', (c) => c.json(DESCRIPTION))
    .get('/healthz', (c) =>
      c.json({ status: 'ok', deterministic: true, active_sessions: agent.activeSessions }),
    )
    .get('/capabilities', (c) => c.json(CAPABILITIES))
    .post('/chat/stream', bodyLimit({ maxSize: 16e6, onError: rejectLargeBody }), async (c) => {
      const { data, error } = referenceRequestSchema.safeParse(await c.req.json().catch(() => undefined));
      if (data) return c.body(agent.respond(data), 200, STREAM_HEADERS);
      const problems = error.issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
      throw new ReferenceTargetError(422, 'invalid_request', problems.join('; '));
    })
    .onError((error, c) => {
      const { status, code } =
        error instanceof ReferenceTargetError ? error : ({ status: 500, code: 'internal_error' } as const);
      return c.json({ error: { code, message: error.message } }, status);
    });
}
