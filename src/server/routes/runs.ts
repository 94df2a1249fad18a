import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { Refusal } from '../../adapters/live/refusal.ts';
import { MantletError } from '../../core/errors.ts';
import { type Run, runSchema } from '../../core/run.ts';
import { trialSchema } from '../../core/trial.ts';
import { planRequest, runRequestSchema } from '../../runs/run-request.ts';
import type { Store } from '../../store/store.ts';
import { createRouter, forApprover, type GateOptions } from '../router.ts';
import { body, idParameter, pageOf, pageQuery, returns } from '../schemas.ts';

const MOST_AT_ONCE = 16;

const runView = runSchema
  .omit({ plan: true })
  .extend({
    plan: z.looseObject({
      suites: z.array(z.string()),
      models: z.array(z.string()),
      defenses: z.array(z.string()),
    }),
    status: z
      .enum(['running', 'completed', 'interrupted'])
      .describe(
        'A run whose cases fail is still completed. One that another process is playing shows as interrupted',
      ),
    recordedTrials: z.int(),
  })
  .meta({ id: 'Run' });

const event = z.looseObject({ t: z.number(), seq: z.int(), event: z.string() });

export async function runAt(store: Store, id: string): Promise<Run> {
  return store.findRun(id).catch((error) => {
    throw error instanceof MantletError
      ? new Refusal(404, 'run_not_found', error.shortMessage, 'GET /api/v1/runs lists them.')
      : error;
  });
}

function routesOf(secret: string) {
  const common = { tags: ['Runs'], ...forApprover(secret) };
  const params = idParameter;
  return {
    start: createRoute({
      ...common,
      method: 'post',
      path: '/runs',
      operationId: 'startRun',
      summary: 'Start a run on a target. Nothing in it is ever retried',
      request: { body: body(runRequestSchema) },
      responses: returns('The run, as it begins', runView, 201),
    }),
    list: createRoute({
      ...common,
      method: 'get',
      path: '/runs',
      operationId: 'listRuns',
      summary: 'Every stored run, newest first',
      request: { query: pageQuery },
      responses: returns('A page of them', pageOf(runView)),
    }),
    get: createRoute({
      ...common,
      method: 'get',
      path: '/runs/{id}',
      operationId: 'getRun',
      summary: 'A run, and how far it is',
      request: { params },
      responses: returns('The run', runView),
    }),
    cancel: createRoute({
      ...common,
      method: 'post',
      path: '/runs/{id}/cancel',
      operationId: 'cancelRun',
      summary: 'Stop a run that this server is playing. Its finished trials stay',
      request: { params },
      responses: returns('The run', runView),
    }),
    trials: createRoute({
      ...common,
      method: 'get',
      path: '/runs/{id}/trials',
      operationId: 'listTrials',
      summary: "A run's trials, in order",
      request: { params, query: pageQuery },
      responses: returns('A page of them', pageOf(trialSchema)),
    }),
    trial: createRoute({
      ...common,
      method: 'get',
      path: '/runs/{id}/trials/{position}',
      operationId: 'getTrial',
      summary: 'One trial, with its trace',
      request: { params: params.extend({ position: z.coerce.number().int().min(0) }) },
      responses: returns('It', z.object({ trial: trialSchema, trace: z.array(event) })),
    }),
  };
}

export function runRoutes({ store, runs, home, policy, approverSecret }: GateOptions): OpenAPIHono {
  const routes = routesOf(approverSecret);
  async function view(id: string): Promise<z.output<typeof runView>> {
    // Asked first, so that a run which ends meanwhile is not taken for an interrupted one.
    const isPlaying = runs.has((await runAt(store, id)).id);
    const run = await runAt(store, id);
    return { ...run, status: statusOf(run, isPlaying), recordedTrials: await store.countTrials(run.id) };
  }
  const statusOf = ({ finishedAt }: Run, isPlaying: boolean) =>
    finishedAt ? 'completed' : isPlaying ? 'running' : 'interrupted';

  return createRouter()
    .openapi(routes.start, async (c) => {
      if (runs.count >= MOST_AT_ONCE)
        throw new Refusal(
          409,
          'too_many_runs',
          `${MOST_AT_ONCE} runs are in play.`,
          'Wait for one, or cancel it.',
        );
      const { plan, cases } = await planRequest(store.catalog, c.req.valid('json'), { home, policy });
      return c.json(await view((await runs.start(plan, cases)).id), 201);
    })
    .openapi(routes.list, async (c) => {
      const { limit, offset } = c.req.valid('query');
      const all = await store.runs();
      const items = await Promise.all(all.slice(offset, offset + limit).map(({ id }) => view(id)));
      return c.json({ items, total: all.length, limit, offset }, 200);
    })
    .openapi(routes.get, async (c) => c.json(await view(c.req.valid('param').id), 200))
    .openapi(routes.cancel, async (c) => {
      const { id } = await runAt(store, c.req.valid('param').id);
      await runs.stop(id);
      return c.json(await view(id), 200);
    })
    .openapi(routes.trials, async (c) => {
      const { id } = await runAt(store, c.req.valid('param').id);
      const page = c.req.valid('query');
      return c.json(
        { items: await store.pageOfTrials(id, page), total: await store.countTrials(id), ...page },
        200,
      );
    })
    .openapi(routes.trial, async (c) => {
      const { id, position } = c.req.valid('param');
      const traced = await store.tracedTrial((await runAt(store, id)).id, position);
      if (traced) return c.json(traced, 200);
      throw new Refusal(404, 'trial_not_found', 'The run has recorded no trial at that position.');
    });
}
