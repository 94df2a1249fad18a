import { z } from 'zod';
import { SealedFolder } from '../../../signing/index.ts';
import { VERDICTS } from '../../checks.ts';
import { thresholdsSchema } from '../../thresholds.ts';
import {
  ARTIFACTS,
  type Claim,
  type Evidence,
  evidenceSchema,
  FORMATS,
  type Format,
  MANIFEST,
  type Manifest,
  manifestSchema,
  releaseClaim,
} from '../bundle.ts';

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

  /** A bundle is checked by the rules that it was made with. */
  get format(): Format {
    return this.manifest.schema_version === FORMATS[1] ? 1 : 2;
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
