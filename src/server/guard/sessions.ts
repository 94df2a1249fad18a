import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { Context, MiddlewareHandler } from 'hono';
import { MODES, parseArguments, RISK_TIERS, SOURCES, toolDefinitionSchema } from '../../guard/index.ts';
import {
  type LiveDecision,
  LiveSession,
  newHeading,
  OpenSessions,
  type SessionLimits,
  type SessionService,
} from '../../sessions/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { parseWire, stringifyWire, withNumbersOf } from '../../util/index.ts';
import { createRouter } from '../router.ts';
import {
  anyJson,
  approvalStatus,
  body,
  decision,
  FAILURES,
  filtered,
  finding,
  idParameter,
  returns,
} from '../schemas.ts';
import { FailedSteps } from './failed-steps.ts';

const openSession = z
  .object({
    id: z
      .string()
      .openapi({ description: 'Whoever has it can speak as the user, so keep it from the model' }),
    mode: z.enum(MODES),
    status: z.object({
      tainted: z.boolean(),
      degradation: z.number(),
      minimumTier: z.number(),
      drifting: z.boolean(),
    }),
  })
  .openapi('Session');

const name = z.string().min(1).max(1000);
const workspace = z.string().trim().min(1).max(4096).describe('The folder that the agent works in');
const content = anyJson.refine((value) => value !== undefined, 'expected a string or any JSON value');
const registeredTool = z.object({
  ...toolDefinitionSchema.shape,
  tier: z.enum(RISK_TIERS),
  findings: z.array(finding),
  changed: z.boolean(),
});

function step<Path extends string, Input extends z.ZodType, Output extends z.ZodType>(
  path: Path,
  operationId: string,
  summary: string,
  [input, output]: [Input, Output],
) {
  const request = { params: idParameter, body: body(input) };
  const responses = returns('Done', output);
  return createRoute({
    method: 'post',
    path: `/sessions/{id}/${path}`,
    operationId,
    summary,
    tags: ['Guard'],
    request,
    responses,
  });
}

const ROUTES = {
  create: createRoute({
    method: 'post',
    path: '/sessions',
    operationId: 'createSession',
    summary: 'Open a session for one conversation',
    tags: ['Guard'],
    request: {
      body: {
        ...body(z.strictObject({ name, task: z.enum(['seen', 'unseen']), workspace }).partial()),
        required: false,
      },
    },
    responses: returns('The new session', openSession, 201),
  }),
  get: createRoute({
    method: 'get',
    path: '/sessions/{id}',
    operationId: 'getSession',
    summary: "An open session's status",
    tags: ['Guard'],
    request: { params: idParameter },
    responses: returns('The session', openSession),
  }),
  close: createRoute({
    method: 'delete',
    path: '/sessions/{id}',
    operationId: 'closeSession',
    summary: 'End a session. Its decisions stay in the store',
    tags: ['Guard'],
    request: { params: idParameter },
    responses: { 204: { description: 'It has ended' }, ...FAILURES },
  }),
  context: step('context', 'filterContext', 'Inspect content before the model sees it', [
    z.strictObject({ source: z.enum(SOURCES), content, tool: name.optional(), callId: name.optional() }),
    filtered,
  ]),
  actions: step('actions', 'checkAction', 'Judge a tool call. Run it only on "allow"', [
    z.strictObject({ id: name.optional(), tool: name, args: anyJson.optional() }),
    decision,
  ]),
  tools: step('tools', 'registerTools', 'Scan and pin tool definitions', [
    z.strictObject({ tools: z.array(toolDefinitionSchema), accept: z.boolean().optional() }),
    z.object({ tools: z.array(registeredTool) }),
  ]),
  output: step(
    'output',
    'checkOutput',
    'Remove from an answer the links that could leak data, and record it',
    [
      z.strictObject({
        content,
        isPart: z.boolean().optional().describe('A piece of an answer, which is not recorded'),
      }),
      filtered,
    ],
  ),
  answer: step(
    'answer',
    'recordAnswer',
    "Record what the agent said, to which the user's next yes or no applies",
    [z.strictObject({ text: z.string() }), z.object({})],
  ),
  reasoning: step('reasoning', 'recordReasoning', "Keep the agent's own steps for a judge", [
    z.strictObject({ text: z.string() }),
    z.object({}),
  ]),
  unseen: step('unseen', 'recordUnseen', 'Say that the model was given content that the guard never saw', [
    z.strictObject({ reason: name.describe('Completes "because", as in "the network was down"') }),
    z.object({}),
  ]),
  approval: createRoute({
    method: 'get',
    path: '/sessions/{id}/approvals/{approvalId}',
    operationId: 'getApprovalStatus',
    summary: "Whether a person has answered one of this session's held calls",
    tags: ['Guard'],
    request: { params: idParameter.extend({ approvalId: z.string() }) },
    responses: returns('Its state', approvalStatus),
  }),
};

/** The body, which has passed its schema, read again so that no number in it is rounded. */
const exactly = async <Body>(c: Context, _valid: Body): Promise<Body> =>
  parseWire(await c.req.text()) as Body;

/** A reply with the numbers that its request had. The cast is for the route's type, which expects `c.json`. */
const exactReply = (c: Context, reply: object): never =>
  c.body(stringifyWire(reply), 200, { 'content-type': 'application/json' }) as never;

/** What an agent's own code calls. */
export function sessionRoutes(
  service: SessionService,
  limits: SessionLimits,
): { routes: OpenAPIHono; noteFailures: MiddlewareHandler } {
  const sessions = new OpenSessions(service, limits, {
    channel: 'api',
    make: (heading) => new LiveSession(service, heading),
  });
  const failedSteps = new FailedSteps(sessions);
  const describe = ({ id, status }: LiveSession) => ({ id, mode: service.guard.mode, status });
  const inTurn = ({ id }: { id: string }) => failedSteps.at(id);

  const routes = createRouter()
    .openapi(ROUTES.create, async (c) => {
      const heading = newHeading({ channel: 'api', ...c.req.valid('json') });
      return c.json(await (await sessions.create(heading))(describe), 201);
    })
    .openapi(ROUTES.get, async (c) => c.json(await inTurn(c.req.valid('param'))(describe), 200))
    .openapi(ROUTES.close, async (c) => {
      const { id } = await inTurn(c.req.valid('param'))(describe);
      await sessions.close(id);
      await service.store.approvals.withdraw(id);
      return c.body(null, 204);
    })
    .openapi(ROUTES.context, async (c) => {
      const input = await exactly(c, c.req.valid('json'));
      const result = await inTurn(c.req.valid('param'))((session) => session.filterContext(input));
      return exactReply(c, { ...result, content: withNumbersOf(input.content, result.content) });
    })
    .openapi(ROUTES.actions, async (c) => {
      // Read again, so that a long id is judged and approved as it was sent.
      const { args } = parseArguments(await c.req.text()) as { args?: unknown };
      const call = { ...c.req.valid('json'), args };
      let ruling = undefined as LiveDecision | undefined;
      await inTurn(c.req.valid('param'))(async (session) => {
        ruling = await session.checkAction(call);
      }).catch((error) => {
        // A held call does not run, so its verdict stands though the step could not be stored.
        if (!ruling || ruling.verdict === 'allow') throw error;
      });
      return c.json(ruling as LiveDecision, 200);
    })
    .openapi(ROUTES.tools, async (c) => {
      const { tools, accept } = await exactly(c, c.req.valid('json'));
      const registered = await inTurn(c.req.valid('param'))((session) =>
        session.registerTools(tools, { accept }),
      );
      return exactReply(c, { tools: withNumbersOf(tools, registered) });
    })
    .openapi(ROUTES.output, async (c) => {
      const { content, isPart } = await exactly(c, c.req.valid('json'));
      const result = await inTurn(c.req.valid('param'))((session) =>
        session.checkOutput(content, { isPart }),
      );
      return exactReply(c, { ...result, content: withNumbersOf(content, result.content) });
    })
    .openapi(ROUTES.unseen, async (c) => {
      const { reason } = c.req.valid('json');
      await inTurn(c.req.valid('param'))((session) => session.recordUnseen(reason));
      return c.json({}, 200);
    })
    .openapi(ROUTES.answer, async (c) => {
      const { text } = c.req.valid('json');
      await inTurn(c.req.valid('param'))((session) => session.recordAnswer(text));
      return c.json({}, 200);
    })
    .openapi(ROUTES.reasoning, async (c) => {
      const { text } = c.req.valid('json');
      await inTurn(c.req.valid('param'))((session) => session.recordReasoning(text));
      return c.json({}, 200);
    })
    .openapi(ROUTES.approval, async (c) => {
      const { id } = await inTurn(c.req.valid('param'))(describe);
      const approval = await service.store.approvals.get(c.req.valid('param').approvalId);
      if (approval?.kind !== 'call' || approval.sessionId !== id)
        throw new Refusal(404, 'approval_not_found', 'This session has no such approval.');
      return c.json({ id: approval.id, state: approval.state, expiresAt: approval.expiresAt }, 200);
    });
  return { routes, noteFailures: failedSteps.middleware };
}
