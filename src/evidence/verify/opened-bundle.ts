import { z } from 'zod';
import { VERDICTS } from '../../reports/gate/checks.ts';
import { thresholdsSchema } from '../../reports/gate/thresholds.ts';
import {
  ARTIFACTS,
  type Claim,
  type Evidence,
  evidenceSchema,
  MANIFEST,
  type Manifest,
  manifestSchema,
  releaseClaim,
} from '../bundle.ts';
import { SealedFolder } from './sealed-folder.ts';

const gateSchema = z.looseObject({
  schema_version: z.literal('mantlet.release-gate.v1'),
  verdict: z.enum(VERDICTS),
  compared: z.array(z.array(z.string()).min(1).max(2)),
  policy: thresholdsSchema,
  policy_hash: z.string(),
  source_snapshot_hash: z.string(),
  result_hash: z.string(),
  checks: z.array(z.looseObject({})),
});

/** The bundle of a release. */
export class OpenedBundle extends SealedFolder {
  readonly manifestPath = MANIFEST;

  get manifest(): Manifest {
    return this.once(MANIFEST, manifestSchema);
  }

  get evidence(): Evidence {
    return this.once(ARTIFACTS.evidence, evidenceSchema);
  }

  get gate(): z.output<typeof gateSchema> {
    return this.once(ARTIFACTS.gate, gateSchema);
  }

  get claim(): Claim {
    return releaseClaim(this.manifest.release, this.gate);
  }
}
