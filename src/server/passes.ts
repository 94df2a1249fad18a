import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { needsApprover } from './access.ts';
import { passFor } from './pass.ts';
import { createRouter, forApprover } from './router.ts';
import { returns } from './schemas.ts';

export function passRoutes(secret: string): OpenAPIHono {
  const route = createRoute({
    ...forApprover(secret),
    // Or a pass could renew itself for ever.
    middleware: needsApprover(secret, { takesPass: false }),
    method: 'post',
    path: '/passes',
    tags: ['Approvals'],
    operationId: 'createPass',
    summary: 'Exchange the secret for a pass, which stands for it and for the token for a day',
    responses: returns('The pass', z.object({ pass: z.string() }), 201),
  });
  return createRouter().openapi(route, (c) => c.json({ pass: passFor(secret) }, 201));
}
