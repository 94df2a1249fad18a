import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  eventsOf,
  eventToJson,
  exportTranscript,
  type SessionRecord,
  type SessionService,
  toTrace,
} from '../../sessions/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { distinct } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { idParameter, pageQuery, returns, trace } from '../schemas.ts';
import { anyJson, recordedDecisionSchema, storedSessionSchema, timeSchema } from './schemas.ts';

const storedDecision = z
  .object({
    position: z.number().describe('Give the last one as `after` or `before` for the next page'),
    sessionId: z.string(),
    at: timeSchema,
    id: z.string(),
    tool: z.string(),
    args: anyJson,
    decision: recordedDecisionSchema,
    approvalId: z.string().optional(),
    isPast: z.boolean().optional(),
    session: storedSessionSchema.optional(),
  })
  .openapi('StoredDecision');
export type StoredDecision = z.output<typeof storedDecision>;

const decisionsQuery = z.object({
  sessionId: z.string().optional(),
  after: pageQuery.shape.offset,
  before: z.coerce.number().int().optional(),
  held: z.stringbool().optional(),
  live: z.stringbool().optional().describe("Leaves out the calls in a request's history"),
  order: z.enum(['oldest', 'newest']).default('oldest'),
  limit: pageQuery.shape.limit,
});
const traceQuery = z.object({
  decision: z.coerce.number().optional().describe("A decision's position"),
  approval: z.string().optional(),
});
const seq = z.int().optional().describe('The event of the call that the query names');

/** The journal holds everything that agents read, and the ids of open sessions, so only the approver may read it. */
export function recordRoutes(service: SessionService, secret: string): OpenAPIHono {
  const journal = service.journal.store;
  const common = { method: 'get' as const, tags: ['Records'], ...forApprover(secret) };
  const listSessions = createRoute({
    ...common,
    path: '/sessions',
    operationId: 'listSessions',
    summary: 'Stored sessions, the most recently active first',
    request: { query: pageQuery },
    responses: returns('A page of sessions', z.object({ sessions: z.array(storedSessionSchema) })),
  });
  const listDecisions = createRoute({
    ...common,
    path: '/decisions',
    operationId: 'listDecisions',
    summary: 'Stored decisions, with secrets redacted',
    request: { query: decisionsQuery },
    responses: returns('A page of decisions', z.object({ decisions: z.array(storedDecision) })),
  });
  const getTranscript = createRoute({
    ...common,
    path: '/sessions/{id}/transcript',
    operationId: 'exportTranscript',
    summary: 'A stored session, as a transcript for `mantlet replay`',
    request: { params: idParameter },
    responses: returns("The transcript, in OpenAI's chat format", anyJson),
  });
  const getTrace = createRoute({
    ...common,
    path: '/sessions/{id}/trace',
    operationId: 'getSessionTrace',
    summary: 'A stored session, as a trace',
    request: { params: idParameter, query: traceQuery },
    responses: returns('The session and its trace', z.object({ session: storedSessionSchema, trace, seq })),
  });

  const findSession = async (id: string) =>
    (await journal.sessions({ prefix: id })).find((session) => session.id === id);

  async function requireSession(id: string): Promise<SessionRecord> {
    await service.writeJournal();
    const session = await findSession(id);
    if (session) return session;
    const hint = 'A session is stored from its first decision on.';
    throw new HttpError(404, 'session_not_found', 'No such session is stored.', hint);
  }

  return createRouter()
    .openapi(listSessions, async (c) => {
      await service.writeJournal();
      return c.json({ sessions: await journal.sessions(c.req.valid('query')) }, 200);
    })
    .openapi(listDecisions, async (c) => {
      await service.writeJournal();
      const { order, ...filter } = c.req.valid('query');
      const calls = await journal.events({ ...filter, callsOnly: true, newestFirst: order === 'newest' });
      const sessions = await Promise.all(distinct(calls.map(({ sessionId }) => sessionId)).map(findSession));
      const decisions = calls.map(({ position, sessionId, event }) => {
        const { type: _type, ...call } = eventToJson(event);
        const session = sessions.find((stored) => stored?.id === sessionId);
        return { position, sessionId, ...call, session };
      });
      return c.json({ decisions: decisions as StoredDecision[] }, 200);
    })
    .openapi(getTranscript, async (c) =>
      c.json(await exportTranscript(journal, await requireSession(c.req.valid('param').id)), 200),
    )
    .openapi(getTrace, async (c) => {
      const session = await requireSession(c.req.valid('param').id);
      const { decision, approval = null } = c.req.valid('query');
      const stored = await journal.events({ sessionId: session.id });
      const trace = toTrace(stored.map(({ event }) => event));
      const calls = stored.filter(({ event }) => event.event === 'tool_call');
      const call = eventsOf(trace, 'tool_call').find(
        ({ approval_id }, index) => calls[index]?.position === decision || approval_id === approval,
      );
      return c.json({ session, trace, seq: call?.seq }, 200);
    });
}
