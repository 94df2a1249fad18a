import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { createPureGuard } from '../../guard/index.ts';
import { replayPage } from '../../integrations/replay/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { pageOf, returns, smallPageQuery, trace } from '../schemas.ts';
import { proposalRoutes } from './proposals.ts';
import { readUpload, replayMode, replayOptions, uploadBody, uploadQuery } from './replay-input.ts';

const replayed = z.union([
  z.object({ id: z.string(), calls: z.int(), held: z.int(), trace }),
  z.object({ id: z.string(), problem: z.string() }),
]);

const totals = z.object({
  transcripts: z.int(),
  interrupted: z.int().describe('The transcripts with a held call'),
  unreadable: z.int(),
  verdicts: z.object({ allow: z.int(), ask: z.int(), deny: z.int() }),
  rules: z.array(z.object({ rule: z.string(), count: z.int() })),
});

export function replayRoutes(service: SessionService, secret: string): OpenAPIHono {
  const route = createRoute({
    ...forApprover(secret),
    method: 'post',
    path: '/replays',
    tags: ['Records'],
    operationId: 'replayTranscripts',
    summary:
      "Replay a file as `mantlet replay` does, under the server's policy and with no model. It stores nothing",
    request: {
      query: smallPageQuery.extend({
        ...uploadQuery.shape,
        held: z.stringbool().optional().describe('Lists only the transcripts with a held call'),
      }),
      body: uploadBody,
    },
    responses: returns(
      "A page of its transcripts, and the whole file's totals",
      pageOf(replayed).extend({ mode: replayMode, totals }),
    ),
  });

  const routes = createRouter().openapi(route, async (c) => {
    const { name, mode, held, ...page } = c.req.valid('query');
    const records = await readUpload(c.req, name);
    const options = await replayOptions(service, mode);
    const result = await replayPage(createPureGuard(options), records, { ...page, held });
    return c.json({ ...result, ...page, mode: options.policy.mode }, 200);
  });
  routes.route('/', proposalRoutes(service, secret));
  return routes;
}
