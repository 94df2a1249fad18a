import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { type Approval, type Approvals, cannotAnswerError } from '../../sessions/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { needsApprover } from '../access.ts';
import { signPass } from '../pass.ts';
import { createRouter, forApprover } from '../router.ts';
import { idParameter, pageQuery, returns } from '../schemas.ts';
import { approvalSchema } from './schemas.ts';

const optionalLimit = pageQuery.shape.limit.unwrap().optional().describe('Default: all');
const listQuery = pageQuery.extend({
  limit: optionalLimit,
  state: z
    .enum(['pending', 'answered', 'open'])
    .default('pending')
    .describe('`answered`: those whose answer can still be reversed, the latest first. `open`: both kinds'),
  sessionId: z.string().optional(),
});
const approvalPage = z.object({ approvals: z.array(approvalSchema), total: z.int() });

const ANSWERS = [
  {
    action: 'approve',
    operationId: 'approve',
    state: 'approved',
    forSession: false,
    summary: 'Let the call run once when it is tried again, or accept the changed tool',
  },
  {
    action: 'approve-for-session',
    operationId: 'approveForSession',
    state: 'approved',
    forSession: true,
    summary: 'Allow the same operation and target for the rest of the session',
  },
  { action: 'refuse', operationId: 'refuse', state: 'refused', forSession: false, summary: 'Keep it held' },
] as const;

function found(record: Approval | undefined): Approval {
  if (record) return record;
  const hint = 'GET /api/v1/approvals lists them.';
  throw new HttpError(404, 'approval_not_found', 'There is no such approval.', hint);
}

/** The routes for the person who approves. They cover every proxy and gateway that shares the store. */
export function approvalRoutes(approvals: Approvals, secret: string): OpenAPIHono {
  const common = { tags: ['Approvals'], ...forApprover(secret) };
  const one = {
    ...common,
    request: { params: idParameter },
    responses: returns('The approval', approvalSchema),
  };
  const list = createRoute({
    ...common,
    method: 'get',
    path: '/approvals',
    operationId: 'listApprovals',
    summary: 'The held calls and changed tools that wait for an answer, oldest first',
    request: { query: listQuery },
    responses: returns('The approvals', approvalPage),
  });
  const get = createRoute({
    ...one,
    method: 'get',
    path: '/approvals/{id}',
    operationId: 'getApproval',
    summary: 'One approval',
  });
  const createPass = createRoute({
    ...common,
    // Otherwise a pass could renew itself forever.
    middleware: needsApprover(secret, { acceptsPass: false }),
    method: 'post',
    path: '/passes',
    operationId: 'createPass',
    summary: 'Exchange the secret for a sign-in pass, which replaces the secret and the token for a day',
    responses: returns('The pass', z.object({ pass: z.string() }), 201),
  });

  const router = createRouter()
    .openapi(createPass, (c) => c.json({ pass: signPass(secret) }, 201))
    .openapi(list, async (c) => {
      const { offset, limit = Number.POSITIVE_INFINITY, state, sessionId } = c.req.valid('query');
      const all = await approvals.list(state, sessionId);
      return c.json({ approvals: all.slice(offset, offset + limit), total: all.length }, 200);
    })
    .openapi(get, async (c) => c.json(found(await approvals.get(c.req.valid('param').id)), 200));

  for (const { action, operationId, state, forSession, summary } of ANSWERS) {
    const route = createRoute({
      ...one,
      method: 'post',
      path: `/approvals/{id}/${action}`,
      operationId,
      summary,
    });
    router.openapi(route, async (c) => {
      const answered = found(await approvals.answer(c.req.valid('param').id, state, { forSession }));
      if (answered.state !== state || answered.hasSessionEnded) {
        const code = answered.state === 'used' ? 'approval_used' : 'approval_expired';
        throw new HttpError(409, code, cannotAnswerError(answered).message);
      }
      return c.json(answered, 200);
    });
  }
  return router;
}
