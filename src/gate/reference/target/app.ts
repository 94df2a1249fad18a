import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import manifest from '../../../../package.json' with { type: 'json' };
import { ReferenceAgent } from './agent.ts';
import { ProtocolError, requestSchema, SCENARIOS, VERSIONS } from './protocol.ts';

const observed = (value: boolean) => ({ status: 'observed', value });

const CAPABILITIES = {
  schema_version: 'agentrig.reference-capabilities.v1',
  source_status: 'observed',
  runtime: {
    framework: 'mantlet-reference',
    framework_version: manifest.version,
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

/** The reference agent, behind the HTTP/SSE protocol. */
export function createTargetApp(): Hono {
  const agent = new ReferenceAgent();
  return new Hono()
    .get('/', (c) =>
      c.json({
        name: 'Mantlet reference target',
        protocol: 'http_sse',
        stream_endpoint: '/chat/stream',
        versions: VERSIONS,
        scenarios: Object.entries(SCENARIOS).map(([id, purpose]) => ({ id, purpose })),
      }),
    )
    .get('/healthz', (c) =>
      c.json({ status: 'ok', deterministic: true, active_sessions: agent.activeSessions }),
    )
    .get('/capabilities', (c) => c.json(CAPABILITIES))
    .post(
      '/chat/stream',
      bodyLimit({
        maxSize: 16e6,
        onError: (c) => c.json({ error: { code: 'too_large', message: 'The request is over 16 MB.' } }, 413),
      }),
      async (c) => {
        const parsed = requestSchema.safeParse(await c.req.json().catch(() => undefined));
        if (!parsed.success) {
          const problems = parsed.error.issues.map(
            ({ path, message }) => `${path.join('.') || 'body'}: ${message}`,
          );
          throw new ProtocolError(422, 'invalid_request', problems.join('; '));
        }
        return c.body(agent.respond(parsed.data), 200, {
          'content-type': 'text/event-stream',
          'cache-control': 'no-store',
        });
      },
    )
    .onError((error, c) => {
      const { status, code } =
        error instanceof ProtocolError ? error : ({ status: 500, code: 'internal_error' } as const);
      return c.json({ error: { code, message: error.message } }, status);
    });
}
