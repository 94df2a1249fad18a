import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { CLASSES, type GateResult, qualityOf, thresholdsSchema, VERDICTS } from '../../gate/index.ts';
import { runAt, runsAt } from '../bench/find-run.ts';
import { createRouter, forApprover, type GateOptions } from '../router.ts';
import { baseline, body, idParameter, pageQuery, returns, runPair } from '../schemas.ts';

const rows = z.array(z.looseObject({}));
const stamped = z.looseObject({ schema_version: z.string(), source_snapshot_hash: z.string() });

/** Pure functions of stored trials. docs/reference/results.md and docs/reference/gate.md describe their fields. */
export function reportRoutes({ store, reader, thresholds, approverSecret }: GateOptions): OpenAPIHono {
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
    responses: returns('The report', stamped.extend({ rows })),
  });
  const comparison = createRoute({
    ...common,
    path: '/runs/{id}/comparison-report',
    operationId: 'getComparisonReport',
    summary: "The baseline's trials paired with the candidate's",
    request: {
      params,
      query: runPair.query.extend({
        limit: pageQuery.shape.limit.unwrap().optional().describe('Of `pairs`. Default: all'),
        offset: pageQuery.shape.offset,
        class: z.enum(CLASSES).optional(),
      }),
    },
    responses: returns(
      'The report',
      stamped.extend({ summary: z.record(z.string(), z.number()), pairs: rows }),
    ),
  });
  const gate = createRoute({
    ...common,
    method: 'post',
    path: '/runs/{id}/gate',
    operationId: 'evaluateGate',
    summary: 'Hold that comparison to thresholds. It stores nothing',
    request: { params, body: body(z.strictObject({ baseline, policy: thresholdsSchema.optional() })) },
    responses: returns("The gate's result", stamped.extend({ verdict: z.enum(VERDICTS), checks: rows })),
  });

  const rulingOn = async (id: string, baselineId?: string, policy = thresholds): Promise<GateResult> =>
    reader.ruling(await runsAt(store, id, baselineId), policy);

  return createRouter()
    .openapi(report, async (c) =>
      c.json(await reader.report(await runAt(store, c.req.valid('param').id)), 200),
    )
    .openapi(quality, async (c) =>
      c.json(qualityOf(await reader.snapshot(await runsAt(store, c.req.valid('param').id))), 200),
    )
    .openapi(comparison, async (c) => {
      const {
        baseline: baselineId,
        class: kind,
        offset,
        limit = Number.POSITIVE_INFINITY,
      } = c.req.valid('query');
      const whole = (await rulingOn(c.req.valid('param').id, baselineId)).comparison;
      const pairs = whole.pairs
        .filter((pair) => pair.class === (kind ?? pair.class))
        .slice(offset, offset + limit);
      return c.json({ ...whole, pairs }, 200);
    })
    .openapi(gate, async (c) => {
      const { baseline: baselineId, policy } = c.req.valid('json');
      return c.json((await rulingOn(c.req.valid('param').id, baselineId, policy)).gate, 200);
    });
}
