import { createPublicKey } from 'node:crypto';
import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { Run } from '../../bench/index.ts';
import {
  buildReleaseBundle,
  evaluateGate,
  GATE_VERDICTS,
  type GateResult,
  PAIR_CLASSES,
  qualityReport,
  snapshotRuns,
  thresholdsSchema,
  verifyEvidence,
} from '../../gate/index.ts';
import { folderInMemory, parseKey, unzip } from '../../signing/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { requireRun, requireRuns } from '../bench/find-run.ts';
import { type BenchRouteOptions, createRouter, forApprover } from '../router.ts';
import { baseline, body, idParameter, pageQuery, returns, runPair } from '../schemas.ts';
import { RETURNS_ZIP, zipResponse } from '../zip-response.ts';

const rows = z.array(z.looseObject({}));
const snapshotReport = z.looseObject({ schema_version: z.string(), source_snapshot_hash: z.string() });

const verifyRequest = z.strictObject({
  archive: z.string().describe("A ZIP file of the bundle's folder, in Base64"),
  publicKey: z.string().optional().describe("The signer's key, in PEM"),
});
const checkResult = z.object({ name: z.string(), problems: z.array(z.string()) });
const verifyResponse = z.object({ valid: z.boolean(), checks: z.array(checkResult) });

/** Reports and evidence computed from stored trials. results.md, gate.md and evidence.md in docs/reference describe them. */
export function reportRoutes(options: BenchRouteOptions): OpenAPIHono {
  const { store, home, reader, thresholds, evidenceKey, approverSecret } = options;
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
  const download = createRoute({
    ...common,
    path: '/runs/{id}/evidence',
    operationId: 'exportEvidence',
    summary: "What `mantlet evidence export` writes, for the project in the server's working folder",
    request: runPair,
    responses: RETURNS_ZIP,
  });
  const verify = createRoute({
    ...common,
    method: 'post',
    path: '/evidence/verify',
    operationId: 'verifyEvidence',
    summary: 'What `mantlet evidence verify --json` prints',
    request: { body: body(verifyRequest) },
    responses: returns('The result of each check', verifyResponse),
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
    })
    .openapi(download, async (c) => {
      const { id } = c.req.valid('param');
      const runs = await requireRuns(store, id, c.req.valid('query').baseline);
      const { files } = await buildReleaseBundle(store, runs, { home, thresholds, key: evidenceKey });
      const publicKey = evidenceKey && createPublicKey(evidenceKey);
      const verification = verifyEvidence(folderInMemory(files), { publicKey });
      if (verification.valid) return zipResponse(`evidence-${runs.at(-1)?.id}`, files);
      const problems = verification.checks.flatMap((check) => check.problems).slice(0, 3);
      throw new HttpError(409, 'evidence_invalid', `The bundle would not verify: ${problems.join('; ')}.`);
    })
    .openapi(verify, (c) => {
      const { archive, publicKey } = c.req.valid('json');
      const key = publicKey === undefined ? undefined : parseKey(publicKey, 'public', 'The key');
      const folder = folderInMemory(unzip(Buffer.from(archive, 'base64')));
      return c.json(verifyEvidence(folder, { publicKey: key }), 200);
    });
}
