import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  eventsOf,
  exportTranscript,
  type SessionRecord,
  type SessionService,
  traceOf,
} from '../../sessions/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { distinct } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import {
  anyJson,
  idParameter,
  pageQuery,
  recordedDecision,
  returns,
  storedSession,
  time,
  trace,
} from '../schemas.ts';

const { limit, offset: position } = pageQuery.shape;

const storedDecision = z
  .object({
    position: z
      .number()
      .openapi({ description: 'Give the last one as `after` or `before` for the next page' }),
    sessionId: z.string(),
    at: time,
    id: z.string(),
    tool: z.string(),
    args: anyJson,
    decision: recordedDecision,
    approvalId: z.string().optional(),
    isPast: z.boolean().optional(),
    session: storedSession.optional(),
  })
  .openapi('StoredDecision');
export type StoredDecision = z.output<typeof storedDecision>;

/** What was stored. It holds all that agents read, and open sessions' ids, so it is for the approver alone. */
export function recordRoutes(service: SessionService, secret: string): OpenAPIHono {
  const { journal } = service.store;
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
    summary: 'Stored decisions, with secrets redacted',
    request: {
      query: z.object({
        sessionId: z.string().optional(),
        after: position,
        before: z.coerce.number().int().optional(),
        held: z.stringbool().optional(),
        live: z.stringbool().optional().describe("Leaves out the calls in a request's history"),
        order: z.enum(['oldest', 'newest']).default('oldest'),
        limit,
      }),
    },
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
  const traced = createRoute({
    ...common,
    path: '/sessions/{id}/trace',
    operationId: 'getSessionTrace',
    summary: 'A stored session, in the form of a trace',
    request: {
      params: idParameter,
      query: z.object({
        decision: z.coerce.number().optional().describe('Its position'),
        approval: z.string().optional(),
      }),
    },
    responses: returns(
      'It',
      z.object({
        session: storedSession,
        trace,
        seq: z.int().optional().describe('Of the call that the query names'),
      }),
    ),
  });

  const find = async (id: string): Promise<SessionRecord | undefined> =>
    (await journal.findSessions(id)).find((each) => each.id === id);
  async function sessionAt(id: string): Promise<SessionRecord> {
    await service.writeJournal();
    const session = await find(id);
    if (session) return session;
    throw new Refusal(
      404,
      'session_not_found',
      'No such session is stored.',
      'One is stored from its first decision on.',
    );
  }

  return createRouter()
    .openapi(sessions, async (c) => {
      await service.writeJournal();
      return c.json({ sessions: await journal.sessions(c.req.valid('query')) }, 200);
    })
    .openapi(decisions, async (c) => {
      await service.writeJournal();
      const { order, ...filter } = c.req.valid('query');
      const stored = await journal.entries({ ...filter, type: 'call', newestFirst: order === 'newest' });
      const known = await Promise.all(distinct(stored.map(({ sessionId }) => sessionId)).map(find));
      const calls = stored.flatMap(({ entry, ...place }) =>
        entry.type === 'call'
          ? { ...place, ...entry, session: known.find((each) => each?.id === place.sessionId) }
          : [],
      );
      return c.json({ decisions: calls.map(({ type: _type, ...call }) => call) }, 200);
    })
    .openapi(transcript, async (c) =>
      c.json(await exportTranscript(journal, await sessionAt(c.req.valid('param').id)), 200),
    )
    .openapi(traced, async (c) => {
      const session = await sessionAt(c.req.valid('param').id);
      const wanted = c.req.valid('query');
      const stored = await journal.entries({ sessionId: session.id });
      const trace = traceOf(stored.map(({ entry }) => entry));
      const index = stored
        .flatMap(({ position, entry }) => (entry.type === 'call' ? { position, ...entry } : []))
        .findIndex(
          ({ position, approvalId = null }) => position === wanted.decision || approvalId === wanted.approval,
        );
      return c.json({ session, trace, seq: eventsOf(trace, 'tool_call')[index]?.seq }, 200);
    });
}
