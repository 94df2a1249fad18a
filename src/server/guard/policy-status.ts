import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { SessionService } from '../../sessions/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { returns } from '../schemas.ts';

const policyStatus = z.object({
  digest: z.string().describe('The `policyDigest` of the decisions that are made now'),
  mode: z.string(),
  file: z.string().optional(),
  error: z.string().optional().describe("Why the file's latest edit does not apply"),
});

/** The error may quote the policy, so an agent's token is not enough. */
export function policyStatusRoutes({ policy }: SessionService, secret: string): OpenAPIHono {
  const route = createRoute({
    ...forApprover(secret),
    method: 'get',
    path: '/policy/status',
    tags: ['Records'],
    operationId: 'getPolicyStatus',
    summary: 'Which policy applies, and the error of a rejected edit',
    responses: returns('The status', policyStatus),
  });
  return createRouter().openapi(route, (c) => {
    const { guard, file, error } = policy;
    return c.json({ digest: guard.policyDigest, mode: guard.mode, file, error }, 200);
  });
}
