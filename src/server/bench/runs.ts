import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  catalogIn,
  offerOf,
  offerSchema,
  planRequest,
  type Run,
  runRequestSchema,
  runSchema,
  runsIn,
} from '../../bench/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { createRouter, forApprover, type GateOptions } from '../router.ts';
import { body, idParameter, pageOf, pageQuery, returns } from '../schemas.ts';
import { runAt } from './find-run.ts';

const MOST_AT_ONCE = 16;

const words = z.array(z.string());
const status = z
  .enum(['running', 'completed', 'interrupted'])
  .describe('A run whose cases fail is still completed');
const kind = z.enum(['bench', 'target', 'audit']).describe('`bench` plays the built-in agent');

const runView = runSchema
  .omit({ plan: true })
  .extend({
    plan: z.looseObject({ suites: words, models: words, harnesses: words, defenses: words }),
    kind,
    status,
    recordedTrials: z.int(),
    cancellable: z.boolean().describe('This server is playing it, or can reach whoever is'),
  })
  .meta({ id: 'Run' });
export type RunView = z.output<typeof runView>;

function routesOf(secret: string) {
  const common = { tags: ['Runs'], ...forApprover(secret) };
  const params = idParameter;
  const query = pageQuery.extend({
    status: status.optional(),
    kind: z.union([kind, z.array(kind)]).optional(),
    text: z.string().optional().describe('Part of its id, or of a suite, model, harness or defense'),
  });
  return {
    offer: createRoute({
      ...common,
      method: 'get',
      path: '/run-options',
      operationId: 'getRunOptions',
      summary: 'What a run may name',
      responses: returns('The names', offerSchema),
    }),
    start: createRoute({
      ...common,
      method: 'post',
      path: '/runs',
      operationId: 'startRun',
      summary: 'Start a run of the built-in agent, or on a target',
      request: { body: body(runRequestSchema) },
      responses: returns('The run, as it begins', runView, 201),
    }),
    list: createRoute({
      ...common,
      method: 'get',
      path: '/runs',
      operationId: 'listRuns',
      summary: 'Stored runs, newest first',
      request: { query },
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
      summary: 'Stop a run that this server is playing, or with PostgreSQL any run. Its finished trials stay',
      request: { params },
      responses: returns('The run', runView),
    }),
  };
}

const kindOf = ({ audit, plan }: Run): RunView['kind'] => (audit ? 'audit' : plan.rig ? 'target' : 'bench');

function mentions({ id, plan }: Run, text: string): boolean {
  const names = [id, ...plan.suites, ...plan.models, ...plan.harnesses, ...plan.defenses]
    .join('\n')
    .toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => names.includes(word));
}

export function runRoutes({ store, runs, bench, approverSecret }: GateOptions): OpenAPIHono {
  const routes = routesOf(approverSecret);
  const statusOf = async ({ id, finishedAt }: Run): Promise<RunView['status']> =>
    finishedAt ? 'completed' : runs.has(id) || (await store.locks.isTaken(id)) ? 'running' : 'interrupted';

  async function view(known: Run): Promise<RunView> {
    // Asked first, so that a run which ends meanwhile is not taken for an interrupted one.
    const before = await statusOf(known);
    const run = known.finishedAt ? known : await runAt(store, known.id);
    return {
      ...run,
      kind: kindOf(run),
      status: run.finishedAt ? 'completed' : before,
      recordedTrials: run.finishedAt ? run.plannedTrials : await runsIn(store).countTrials(run.id),
      cancellable:
        runs.has(run.id) || (before === 'running' && !run.finishedAt && 'askToRelease' in store.locks),
    };
  }

  return createRouter()
    .openapi(routes.offer, (c) => c.json(offerOf(bench.settings), 200))
    .openapi(routes.start, async (c) => {
      if (runs.count >= MOST_AT_ONCE)
        throw new Refusal(
          409,
          'too_many_runs',
          `${MOST_AT_ONCE} runs are in play.`,
          'Wait for one, or cancel it.',
        );
      const { plan, cases } = await planRequest(catalogIn(store), c.req.valid('json'), bench);
      return c.json(await view(await runs.start(plan, cases)), 201);
    })
    .openapi(routes.list, async (c) => {
      const { limit, offset, text = '', ...wanted } = c.req.valid('query');
      const kinds = [wanted.kind ?? kind.options].flat();
      const named = (await runsIn(store).runs()).filter(
        (run) => kinds.includes(kindOf(run)) && mentions(run, text),
      );
      const statuses = wanted.status && (await Promise.all(named.map(statusOf)));
      const all = named.filter((_run, index) => statuses?.[index] === wanted.status);
      const items = await Promise.all(all.slice(offset, offset + limit).map(view));
      return c.json({ items, total: all.length, limit, offset }, 200);
    })
    .openapi(routes.get, async (c) => c.json(await view(await runAt(store, c.req.valid('param').id)), 200))
    .openapi(routes.cancel, async (c) => {
      const run = await runAt(store, c.req.valid('param').id);
      if (runs.has(run.id)) await runs.stop(run.id);
      else if (store.locks.askToRelease) await store.locks.askToRelease(run.id);
      else if ((await statusOf(run)) === 'running')
        throw new Refusal(
          409,
          'played_elsewhere',
          'Another process is playing this run.',
          'Stop it there, with Ctrl-C.',
        );
      return c.json(await view(run), 200);
    });
}
