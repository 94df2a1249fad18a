import { type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  COSTS,
  describeFailure,
  FACETS,
  type Facet,
  RATES,
  runStoreOf,
  trialSchema,
} from '../../bench/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { type BenchRouteOptions, createRouter } from '../router.ts';
import { idParameter, pageOf, pageQuery, returns, trace } from '../schemas.ts';
import { requireRun } from './find-run.ts';
import { approverRoutes } from './route.ts';

const position = z.coerce.number().int().min(0);
const word = z.string().optional();
const failure = word.describe('What went wrong, if anything did');

const query = pageQuery.extend({
  ...(Object.fromEntries(FACETS.map((facet) => [facet, word])) as Record<Facet, typeof word>),
  text: z.string().max(500).optional().describe('Anywhere in a trial or its trace, in any letter case'),
  failures: z.stringbool().optional(),
  rate: z.enum(RATES).optional().describe('Only the trials that count toward this rate, the worst first'),
  order: z.enum(COSTS).optional().describe('Sorts by this cost, the highest first'),
  around: position.optional().describe('In place of `offset`: begin one before the trial at this position'),
});

const trialDetail = z.object({
  trial: trialSchema,
  trace,
  failure,
  command: z.string().describe('The command that runs it again'),
  others: z.array(trialSchema).describe('The same case, attack and repeat under other defenses'),
});

export function trialRoutes({ store, reader, approverSecret }: BenchRouteOptions): OpenAPIHono {
  const route = approverRoutes('Runs', approverSecret);
  const router = createRouter();

  const list = route('get', '/runs/{id}/trials', 'listTrials', "A run's trials, in order");
  const page = returns('A page of trials', pageOf(trialSchema.extend({ failure })));
  router.openapi({ ...list, request: { params: idParameter, query }, responses: page }, async (c) => {
    const run = await requireRun(store, c.req.valid('param').id);
    const { limit, offset: asked, around, ...filter } = c.req.valid('query');
    const isUnfiltered = !Object.values(filter).some(Boolean);
    // A finished run has a trial at every position, so a page of it needs no others to be read.
    const listed = isUnfiltered && run.finishedAt ? undefined : await reader.list(run, filter);
    const index = listed ? listed.findIndex(({ trial }) => trial.position === around) : around;
    const offset = around === undefined ? asked : Math.max(0, (index ?? 0) - 1);
    const trials =
      listed?.slice(offset, offset + limit).map(({ trial }) => trial) ??
      (await runStoreOf(store).trialsBetween(run.id, offset, offset + limit));
    const items = trials.map((trial) => ({ ...trial, failure: describeFailure(trial) }));
    return c.json({ items, total: listed?.length ?? run.plannedTrials, limit, offset }, 200);
  });

  const get = route('get', '/runs/{id}/trials/{position}', 'getTrial', 'One trial, with its trace');
  const request = { params: idParameter.extend({ position }) };
  router.openapi({ ...get, request, responses: returns('The trial', trialDetail) }, async (c) => {
    const params = c.req.valid('param');
    const found = await reader.trial(await requireRun(store, params.id), params.position);
    if (found) return c.json(found, 200);
    throw new HttpError(404, 'trial_not_found', 'The run has recorded no trial at that position.');
  });
  return router;
}
