import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { MODES, parseArguments, RISK_TIERS, SOURCES, toolDefinitionSchema } from '../../guard/index.ts';
import {
  approvalStatus,
  type LiveDecision,
  LiveSession,
  newSessionHeader,
  OpenSessions,
  type SessionLimits,
  type SessionService,
} from '../../sessions/index.ts';
import { parseExactJson, restoreExactNumbers, stringifyExactJson } from '../../util/index.ts';
import { createRouter } from '../router.ts';
import { body, FAILURES, idParameter, returns } from '../schemas.ts';
import { FailedSteps, type PostToWorker } from './failed-steps.ts';
import {
  anyJson,
  approvalStatusSchema,
  decisionSchema,
  filterResultSchema,
  findingSchema,
} from './schemas.ts';

const openSession = z
  .object({
    id: z.string().describe('Whoever has it can speak as the user, so keep it from the model'),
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
const registeredTool = toolDefinitionSchema.extend({
  tier: z.enum(RISK_TIERS),
  findings: z.array(findingSchema),
  changed: z.boolean(),
});
const newSession = z.strictObject({ name, task: z.enum(['seen', 'unseen']), workspace }).partial();

const callToCheck = z.strictObject({
  id: name.optional(),
  tool: name,
  args: anyJson.optional(),
  past: z
    .enum(['ran', 'held'])
    .optional()
    .describe('For a call in an earlier history: whether it ran. No approval is requested or used'),
  approved: name
    .optional()
    .describe("The id of this call's approval, which a person has given in your own application"),
});

const oneSession = { path: '/sessions/{id}', tags: ['Guard'], request: { params: idParameter } };

const create = createRoute({
  method: 'post',
  path: '/sessions',
  operationId: 'createSession',
  summary: 'Open a session for one conversation',
  tags: ['Guard'],
  request: { body: { ...body(newSession), required: false } },
  responses: returns('The new session', openSession, 201),
});
const get = createRoute({
  ...oneSession,
  method: 'get',
  operationId: 'getSession',
  summary: "An open session's status",
  responses: returns('The session', openSession),
});
const close = createRoute({
  ...oneSession,
  method: 'delete',
  operationId: 'closeSession',
  summary: 'End a session. Its decisions stay in the store',
  responses: { 204: { description: 'The session has ended' }, ...FAILURES },
});
const checkAction = createRoute({
  ...oneSession,
  method: 'post',
  path: '/sessions/{id}/actions',
  operationId: 'checkAction',
  summary: 'Check a tool call. Run it only on "allow"',
  request: {
    params: idParameter,
    body: body(callToCheck),
  },
  responses: returns('The decision', decisionSchema),
});
const getApproval = createRoute({
  method: 'get',
  path: '/sessions/{id}/approvals/{approvalId}',
  operationId: 'getApprovalStatus',
  summary: "Whether a person has answered one of this session's held calls",
  tags: ['Guard'],
  request: { params: idParameter.extend({ approvalId: z.string() }) },
  responses: returns("The approval's state", approvalStatusSchema),
});

const withdrawApproval = createRoute({
  ...getApproval,
  method: 'delete',
  operationId: 'withdrawApproval',
  summary: "Withdraw one of this session's held calls, which will not be tried again",
  responses: { 204: { description: 'Nobody can approve it now' }, ...FAILURES },
});

/** A route that passes its body to one method of the session. Without an `output`, it answers `{}`. */
interface StepRoute<Shape extends z.ZodRawShape = z.ZodRawShape> {
  operationId: string;
  summary: string;
  input: Shape;
  output?: z.ZodType;
  run(session: LiveSession, input: z.output<z.ZodObject<Shape>>): Promise<unknown>;
}

const step = <Shape extends z.ZodRawShape>(route: StepRoute<Shape>) => route as StepRoute;

const STEPS = {
  context: step({
    operationId: 'filterContext',
    summary: 'Inspect content before the model sees it',
    input: { source: z.enum(SOURCES), content, tool: name.optional(), callId: name.optional() },
    output: filterResultSchema,
    async run(session, input) {
      const result = await session.filterContext(input);
      return { ...result, content: restoreExactNumbers(input.content, result.content) };
    },
  }),
  tools: step({
    operationId: 'registerTools',
    summary: 'Scan and pin tool definitions',
    input: { tools: z.array(toolDefinitionSchema), accept: z.boolean().optional() },
    output: z.object({ tools: z.array(registeredTool) }),
    run: async (session, { tools, accept }) => ({
      tools: restoreExactNumbers(tools, await session.registerTools(tools, { accept })),
    }),
  }),
  output: step({
    operationId: 'checkOutput',
    summary: 'Remove from an answer the links that could leak data, and record it',
    input: {
      content,
      isPart: z.boolean().optional().describe('A piece of an answer, which is not recorded'),
    },
    output: filterResultSchema,
    async run(session, { content, isPart }) {
      const result = await session.checkOutput(content, { isPart });
      return { ...result, content: restoreExactNumbers(content, result.content) };
    },
  }),
  answer: step({
    operationId: 'recordAnswer',
    summary: "Record what the agent said, to which the user's next yes or no applies",
    input: { text: z.string() },
    run: (session, { text }) => session.recordAnswer(text),
  }),
  reasoning: step({
    operationId: 'recordReasoning',
    summary: "Keep the agent's reasoning for a judge",
    input: { text: z.string() },
    run: (session, { text }) => session.recordReasoning(text),
  }),
  unseen: step({
    operationId: 'recordUnseen',
    summary: 'Say that the model was given content that the guard never saw',
    input: { reason: name.describe('Completes "because", as in "the network was down"') },
    run: (session, { reason }) => session.recordUnseen(reason),
  }),
};

/** The routes that an agent's own code calls. */
export function sessionRoutes(service: SessionService, limits: SessionLimits, postToWorker?: PostToWorker) {
  const sessions = new OpenSessions(service, limits, {
    channel: 'api',
    make: (header) => new LiveSession(service, header),
  });
  const failedSteps = new FailedSteps(sessions, postToWorker);
  const describe = (id: string) =>
    failedSteps.run(id, ({ status }) => ({ id, mode: service.guard.mode, status }));

  const routes: OpenAPIHono = createRouter()
    .openapi(create, async (c) => {
      const header = newSessionHeader({ channel: 'api', ...c.req.valid('json') });
      await sessions.open(header);
      return c.json(await describe(header.id), 201);
    })
    .openapi(get, async (c) => c.json(await describe(c.req.valid('param').id), 200))
    .openapi(close, async (c) => {
      const { id } = await describe(c.req.valid('param').id);
      await sessions.close(id);
      await service.approvals.withdraw(id);
      return c.body(null, 204);
    })
    .openapi(checkAction, async (c) => {
      // The body is parsed again, so that a long integer is checked and approved as it was sent.
      const { args } = parseArguments(await c.req.text()) as { args?: unknown };
      const { past, approved, ...call } = c.req.valid('json');
      let decision = undefined as LiveDecision | undefined;
      const check = failedSteps.run(c.req.valid('param').id, async (session) => {
        decision = await (approved === undefined || past
          ? session.checkAction({ ...call, args }, { isPast: past !== undefined, past })
          : session.checkApprovedAction({ ...call, args }, approved));
      });
      await check.catch((error) => {
        // A held call does not run, so its verdict is valid even if the step could not be stored.
        if (!decision || decision.verdict === 'allow') throw error;
      });
      return c.json(decision as LiveDecision, 200);
    })
    .openapi(withdrawApproval, async (c) => {
      const { id } = await describe(c.req.valid('param').id);
      await service.approvals.withdrawOne(id, c.req.valid('param').approvalId);
      return c.body(null, 204);
    })
    .openapi(getApproval, async (c) => {
      const { id } = await describe(c.req.valid('param').id);
      const approval = await service.approvals.ofApiSession(id, c.req.valid('param').approvalId);
      return c.json(approvalStatus(approval), 200);
    });

  for (const [path, { input, output = z.object({}), run, ...about }] of Object.entries(STEPS)) {
    const route = createRoute({
      ...oneSession,
      ...about,
      method: 'post',
      path: `/sessions/{id}/${path}`,
      request: { params: idParameter, body: body(z.strictObject(input)) },
      responses: returns('The result', output),
    });
    routes.openapi(route, async (c) => {
      // The body has passed its schema. It is parsed again, and the reply written by hand, so that no number is rounded.
      const exact = parseExactJson(await c.req.text()) as Record<string, unknown>;
      const reply = await failedSteps.run(c.req.valid('param').id, (session) => run(session, exact));
      return c.body(stringifyExactJson(reply ?? {}), 200, { 'content-type': 'application/json' }) as never;
    });
  }
  return { routes, failedSteps };
}
