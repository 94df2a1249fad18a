import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { Desk } from '../../adapters/live/desk.ts';
import { exportTranscript } from '../../adapters/live/export-transcript.ts';
import { Refusal } from '../../adapters/live/refusal.ts';
import { createRouter, forApprover } from '../router.ts';
import { anyJson, decision, idParameter, pageQuery, returns, storedSession, time } from '../schemas.ts';

const { limit, offset: position } = pageQuery.shape;

const storedDecision = z
  .object({
    position: z.number().openapi({ description: 'Give the last one as `after` for the next page' }),
    sessionId: z.string(),
    at: time,
    id: z.string(),
    tool: z.string(),
    args: anyJson,
    decision,
    approvalId: z.string().optional(),
  })
  .openapi('StoredDecision');

/** What was stored. It holds all that agents read, and open sessions' ids, so it is for the approver alone. */
export function recordRoutes({ store: { journal }, journal: writer }: Desk, secret: string): OpenAPIHono {
  const common = { method: 'get' as const, tags: ['Records'], ...forApprover(secret) };
  const sessions = createRoute({
    ...common,
    path: '/sessions',
    operationId: 'listSessions',
    summary: 'Stored sessions, the most recently active first',
    request: { query: pageQuery },
    responses: returns('A page of them', z.object({ sessions: z.array(storedSession) })),
  });
  const decisions = createRoute({
    ...common,
    path: '/decisions',
    operationId: 'listDecisions',
    summary: 'Stored decisions, oldest first, with secrets redacted',
    request: { query: z.object({ sessionId: z.string().optional(), after: position, limit }) },
    responses: returns('A page of them', z.object({ decisions: z.array(storedDecision) })),
  });
  const transcript = createRoute({
    ...common,
    path: '/sessions/{id}/transcript',
    operationId: 'exportTranscript',
    summary: 'A stored session, as a transcript for `mantlet replay`',
    request: { params: idParameter },
    responses: returns('In the form of an OpenAI chat', anyJson),
  });

  return createRouter()
    .openapi(sessions, async (c) => {
      await writer.flush();
      return c.json({ sessions: await journal.sessions(c.req.valid('query')) }, 200);
    })
    .openapi(decisions, async (c) => {
      await writer.flush();
      const stored = await journal.entries({ ...c.req.valid('query'), type: 'call' });
      const calls = stored.flatMap(({ entry, ...place }) =>
        entry.type === 'call' ? { ...place, ...entry } : [],
      );
      return c.json({ decisions: calls.map(({ type: _type, ...call }) => call) }, 200);
    })
    .openapi(transcript, async (c) => {
      await writer.flush();
      const { id } = c.req.valid('param');
      const session = (await journal.findSessions(id)).find((each) => each.id === id);
      if (!session)
        throw new Refusal(
          404,
          'session_not_found',
          'No such session is stored.',
          'One is stored from its first decision on.',
        );
      return c.json(await exportTranscript(journal, session), 200);
    });
}
