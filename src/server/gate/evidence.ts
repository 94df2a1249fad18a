import { createPublicKey } from 'node:crypto';
import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import { buildReleaseBundle, verifyEvidence } from '../../gate/index.ts';
import { folderInMemory, parseKey, unzip } from '../../signing/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { requireRuns } from '../bench/find-run.ts';
import { type BenchRouteOptions, createRouter, forApprover } from '../router.ts';
import { body, returns, runPair } from '../schemas.ts';
import { RETURNS_ZIP, zipResponse } from '../zip-response.ts';

const verifyRequest = z.strictObject({
  archive: z.string().describe("A ZIP file of the bundle's folder, in Base64"),
  publicKey: z.string().optional().describe("The signer's key, in PEM"),
});
const checkResult = z.object({ name: z.string(), problems: z.array(z.string()) });
const verifyResponse = z.object({ valid: z.boolean(), checks: z.array(checkResult) });

export function evidenceRoutes(options: BenchRouteOptions): OpenAPIHono {
  const { store, home, thresholds, evidenceKey, approverSecret } = options;
  const common = { tags: ['Reports'], ...forApprover(approverSecret) };
  const download = createRoute({
    ...common,
    method: 'get',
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

  return createRouter()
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
