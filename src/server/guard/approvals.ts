import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { type Approval, type ApprovalRequests, unanswerable } from '../../sessions/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { approval, idParameter, pageQuery, returns } from '../schemas.ts';

function found(record: Approval | undefined): Approval {
  if (record) return record;
  throw new Refusal(
    404,
    'approval_not_found',
    'There is no such approval.',
    'GET /api/v1/approvals lists them.',
  );
}

/** What a person answers. It covers the proxy and the gateway too, where they share the store. */
export function approvalRoutes(approvals: ApprovalRequests, secret: string): OpenAPIHono {
  const common = { tags: ['Approvals'], ...forApprover(secret) };
  const one = { ...common, request: { params: idParameter }, responses: returns('The approval', approval) };
  const list = createRoute({
    ...common,
    method: 'get',
    path: '/approvals',
    operationId: 'listApprovals',
    summary: 'The held calls and changed tools that wait for an answer, oldest first',
    request: {
      query: pageQuery.extend({ limit: pageQuery.shape.limit.unwrap().optional().describe('Default: all') }),
    },
    responses: returns('They', z.object({ approvals: z.array(approval), total: z.int() })),
  });
  const get = createRoute({
    ...one,
    method: 'get',
    path: '/approvals/{id}',
    operationId: 'getApproval',
    summary: 'One approval',
  });

  const router = createRouter()
    .openapi(list, async (c) => {
      const { offset, limit = Number.POSITIVE_INFINITY } = c.req.valid('query');
      const all = await approvals.pending();
      return c.json({ approvals: all.slice(offset, offset + limit), total: all.length }, 200);
    })
    .openapi(get, async (c) => c.json(found(await approvals.get(c.req.valid('param').id)), 200));

  for (const [action, state, summary] of [
    ['approve', 'approved', 'Let the call run once when it is tried again, or accept the changed tool'],
    ['refuse', 'refused', 'Keep it held'],
  ] as const) {
    const route = createRoute({
      ...one,
      method: 'post',
      path: `/approvals/{id}/${action}`,
      operationId: action,
      summary,
    });
    router.openapi(route, async (c) => {
      const answered = found(await approvals.answer(c.req.valid('param').id, state));
      if (answered.state !== state)
        throw new Refusal(409, `approval_${answered.state}`, unanswerable(answered).message);
      return c.json(answered, 200);
    });
  }
  return router;
}
