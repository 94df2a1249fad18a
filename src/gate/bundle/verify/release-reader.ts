import { z } from 'zod';
import type { BundleReader } from '../../../signing/index.ts';
import { memoize } from '../../../util/index.ts';
import { GATE_VERDICTS } from '../../checks.ts';
import { thresholdsSchema } from '../../thresholds.ts';
import { ARTIFACTS, FORMAT_1, type ReleaseManifest, releaseEvidenceSchema } from '../schemas.ts';

export type ReleaseReader = BundleReader<ReleaseManifest>;

const gateSchema = z.looseObject({
  schema_version: z.literal('mantlet.release-gate.v1'),
  verdict: z.enum(GATE_VERDICTS),
  compared: z.array(z.array(z.string()).min(1).max(2)),
  policy: thresholdsSchema,
  policy_hash: z.string(),
  source_snapshot_hash: z.string(),
  result_hash: z.string(),
  checks: z.array(z.looseObject({})),
});

export const readGate = memoize((bundle: ReleaseReader) => bundle.json(ARTIFACTS.gate, gateSchema));
export const readEvidence = memoize((bundle: ReleaseReader) =>
  bundle.json(ARTIFACTS.evidence, releaseEvidenceSchema),
);

/** A bundle is verified by the rules of the format that it was written in. */
export const isFormat1 = ({ manifest }: ReleaseReader): boolean => manifest.schema_version === FORMAT_1;
