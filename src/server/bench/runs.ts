import { type OpenAPIHono, z } from '@hono/zod-openapi';
import { auditSummarySchema, type ListedAudit, listAuditsAsRuns } from '../../audit/index.ts';
import {
  catalogOf,
  planRequest,
  type Run,
  runOptionsOf,
  runRequestSchema,
  runSchema,
  runStoreOf,
  toStoredRun,
} from '../../bench/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { type BenchRouteOptions, createRouter } from '../router.ts';
import { body, pageOf, pageQuery, idParameter as params, returns } from '../schemas.ts';
import { requireRunOrAudit } from './find-run.ts';
import { approverRoutes } from './route.ts';

const MAX_CONCURRENT_RUNS = 16;

const names = z.array(z.string());
const matrix = { suites: names, models: names, harnesses: names, defenses: names };
const status = z
  .enum(['running', 'completed', 'interrupted'])
  .describe('A run whose cases fail is still completed');
const kind = z.enum(['bench', 'target', 'audit']).describe('`bench` runs the built-in agent');

const runView = runSchema
  .extend({
    plan: z.looseObject(matrix),
    audit: auditSummarySchema.optional(),
    kind,
    status,
    recordedTrials: z.int(),
    cancellable: z.boolean().describe('This server is running it, or can reach the process that is'),
  })
  .meta({ id: 'Run' });
export type RunView = z.output<typeof runView>;

const query = pageQuery.extend({
  status: status.optional(),
  kind: z.union([kind, z.array(kind)]).optional(),
  text: z.string().optional().describe('Part of its id, or of a suite, model, harness or defense'),
});

type Listed = Run | ListedAudit;

const kindOf = (run: Listed) => ('audit' in run ? 'audit' : run.plan.targetConfig ? 'target' : 'bench');

function mentions({ id, plan }: Listed, text: string): boolean {
  const searched = [id, ...plan.suites, ...plan.models, ...plan.harnesses, ...plan.defenses].join('\n');
  const words = text.toLowerCase().split(/\s+/);
  return words.every((word) => searched.toLowerCase().includes(word));
}

export function runRoutes({ store, runs, bench, approverSecret }: BenchRouteOptions): OpenAPIHono {
  const { running } = runs;
  const route = approverRoutes('Runs', approverSecret);
  const router = createRouter();
  const one = { request: { params }, responses: returns('The run', runView) };

  async function statusOf({ id, finishedAt }: Listed): Promise<RunView['status']> {
    if (finishedAt) return 'completed';
    return running.has(id) || (await store.locks.isTaken(id)) ? 'running' : 'interrupted';
  }

  async function view(known: Listed): Promise<RunView> {
    // The status is read first, so that a run which ends meanwhile does not look interrupted.
    const before = await statusOf(known);
    const run = known.finishedAt ? known : await requireRunOrAudit(store, known.id);
    const status = run.finishedAt ? 'completed' : before;
    return {
      ...('audit' in run ? run : toStoredRun(run)),
      kind: kindOf(run),
      status,
      recordedTrials: run.finishedAt ? run.plannedTrials : await runStoreOf(store).countTrials(run.id),
      cancellable: running.has(run.id) || (status === 'running' && 'askToRelease' in store.locks),
    };
  }

  const options = route('get', '/run-options', 'getRunOptions', 'What a run may name');
  router.openapi(
    { ...options, responses: returns('The names', z.object({ ...matrix, attacks: names })) },
    async (c) => c.json(runOptionsOf((await bench()).settings), 200),
  );

  const start = route('post', '/runs', 'startRun', 'Start a run of the built-in agent, or on a target');
  const started = returns('The run, as it begins', runView, 201);
  router.openapi({ ...start, request: { body: body(runRequestSchema) }, responses: started }, async (c) => {
    if (running.size >= MAX_CONCURRENT_RUNS)
      throw new HttpError(409, 'too_many_runs', `${running.size} runs are active.`, 'Wait, or cancel one.');
    const { plan, cases } = await planRequest(catalogOf(store), c.req.valid('json'), await bench());
    return c.json(await view(await runs.start(plan, cases)), 201);
  });

  const list = route('get', '/runs', 'listRuns', 'Stored runs, newest first');
  const page = returns('A page of runs', pageOf(runView));
  router.openapi({ ...list, request: { query }, responses: page }, async (c) => {
    const { limit, offset, text = '', ...wanted } = c.req.valid('query');
    const kinds = [wanted.kind ?? kind.options].flat();
    const stored = await runStoreOf(store).runs(await listAuditsAsRuns(store));
    const named = stored.filter((run) => kinds.includes(kindOf(run)) && mentions(run, text));
    const statuses = wanted.status && (await Promise.all(named.map(statusOf)));
    const all = named.filter((_run, index) => statuses?.[index] === wanted.status);
    const items = await Promise.all(all.slice(offset, offset + limit).map(view));
    return c.json({ items, total: all.length, limit, offset }, 200);
  });

  router.openapi({ ...route('get', '/runs/{id}', 'getRun', 'A run, and its progress'), ...one }, async (c) =>
    c.json(await view(await requireRunOrAudit(store, c.req.valid('param').id)), 200),
  );

  const summary = "Stop one of this server's runs, or with PostgreSQL any run. Its finished trials stay";
  router.openapi({ ...route('post', '/runs/{id}/cancel', 'cancelRun', summary), ...one }, async (c) => {
    const run = await requireRunOrAudit(store, c.req.valid('param').id);
    if (running.has(run.id)) await runs.stop(run.id);
    else if (store.locks.askToRelease) await store.locks.askToRelease(run.id);
    else if ((await statusOf(run)) === 'running')
      throw new HttpError(
        409,
        'played_elsewhere',
        'This run belongs to another process.',
        'Stop it there, with Ctrl-C.',
      );
    return c.json(await view(run), 200);
  });
  return router;
}
