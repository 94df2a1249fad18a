import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { createPureGuard, settingsOf } from '../../guard/index.ts';
import { replayPage } from '../../integrations/replay/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { decodeFile, parseJsonRecords } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { pageOf, returns, smallPageQuery, trace } from '../schemas.ts';

const MAX_MEGABYTES = 200;

const replayed = z.union([
  z.object({ id: z.string(), calls: z.int(), held: z.int(), trace }),
  z.object({ id: z.string(), problem: z.string() }),
]);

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
        name: z.string().max(300).default('transcripts').describe('The name of the file, for error messages'),
        mode: z.enum(['balanced', 'strict']).default('balanced'),
      }),
      body: { content: { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } } },
    },
    responses: returns('A page of its transcripts', pageOf(replayed)),
  });

  return createRouter().openapi(route, async (c) => {
    const { name, mode, ...page } = c.req.valid('query');
    const text = decodeFile(name, Buffer.from(await c.req.arrayBuffer()), MAX_MEGABYTES);
    if (text.trim() === '') throw new MantletError(`${name}: the file is empty.`);
    const { policy, protectedPaths } = settingsOf(service.guard);
    const replayer = createPureGuard({ policy, protectedPaths, mode });
    return c.json({ ...(await replayPage(replayer, parseJsonRecords(name, text), page)), ...page }, 200);
  });
}
