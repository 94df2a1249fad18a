import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { Run } from '../../bench/index.ts';
import {
  evaluateGate,
  GATE_VERDICTS,
  type GateResult,
  PAIR_CLASSES,
  qualityReport,
  snapshotRuns,
  thresholdsSchema,
} from '../../gate/index.ts';
import { requireRun, requireRuns } from '../bench/find-run.ts';
import { type BenchRouteOptions, createRouter, forApprover } from '../router.ts';
import { baseline, body, idParameter, pageQuery, returns, runPair } from '../schemas.ts';

const rows = z.array(z.looseObject({}));
const snapshotReport = z.looseObject({ schema_version: z.string(), source_snapshot_hash: z.string() });

/** Reports computed from stored trials. results.md and gate.md in docs/reference describe their fields. */
export function reportRoutes({ store, reader, thresholds, approverSecret }: BenchRouteOptions): OpenAPIHono {
  const common = { method: 'get' as const, tags: ['Reports'], ...forApprover(approverSecret) };
  const params = idParameter;
  const report = createRoute({
    ...common,
    path: '/runs/{id}/report',
    operationId: 'getReport',
    summary: 'What `mantlet report --json` prints',
    request: { params },
    responses: returns('The report', z.looseObject({ runId: z.string(), status: z.string(), rows })),
  });
  const quality = createRoute({
    ...common,
    path: '/runs/{id}/quality-report',
    operationId: 'getQualityReport',
    summary: 'How each agent of a run did',
    request: { params },
    responses: returns('The report', snapshotReport.extend({ rows })),
  });
  const comparison = createRoute({
    ...common,
    path: '/runs/{id}/comparison-report',
    operationId: 'getComparisonReport',
    summary: "The baseline's trials paired with the candidate's",
    request: {
      params,
      query: runPair.query.extend({
        limit: pageQuery.shape.limit.unwrap().optional().describe('How many `pairs` to return. Default: all'),
        offset: pageQuery.shape.offset,
        class: z.enum(PAIR_CLASSES).optional(),
      }),
    },
    responses: returns(
      'The report',
      snapshotReport.extend({ summary: z.record(z.string(), z.number()), pairs: rows }),
    ),
  });
  const gate = createRoute({
    ...common,
    method: 'post',
    path: '/runs/{id}/gate',
    operationId: 'evaluateGate',
    summary: 'Check the comparison against thresholds. Nothing is stored',
    request: { params, body: body(z.strictObject({ baseline, policy: thresholdsSchema.optional() })) },
    responses: returns(
      "The gate's result",
      snapshotReport.extend({ verdict: z.enum(GATE_VERDICTS), checks: rows }),
    ),
  });

  const snapshotOf = (runs: Run[]) => reader.cached('snapshot', runs, () => snapshotRuns(store, runs));

  async function gateRuns(id: string, baselineId?: string, policy = thresholds): Promise<GateResult> {
    const runs = await requireRuns(store, id, baselineId);
    const runIds = runs.map((run) => run.id);
    const compute = async () => evaluateGate(await snapshotOf(runs), runIds, policy);
    return reader.cached(`gate ${JSON.stringify(policy)}`, runs, compute);
  }

  return createRouter()
    .openapi(report, async (c) =>
      c.json(await reader.report(await requireRun(store, c.req.valid('param').id)), 200),
    )
    .openapi(quality, async (c) =>
      c.json(qualityReport(await snapshotOf(await requireRuns(store, c.req.valid('param').id))), 200),
    )
    .openapi(comparison, async (c) => {
      const query = c.req.valid('query');
      const { comparison: whole } = await gateRuns(c.req.valid('param').id, query.baseline);
      const pairs = whole.pairs.filter((pair) => !query.class || pair.class === query.class);
      return c.json({ ...whole, pairs: pairs.slice(query.offset).slice(0, query.limit) }, 200);
    })
    .openapi(gate, async (c) => {
      const { baseline: baselineId, policy } = c.req.valid('json');
      return c.json((await gateRuns(c.req.valid('param').id, baselineId, policy)).gate, 200);
    });
}
