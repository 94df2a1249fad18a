import {
  DEFAULT_THRESHOLDS,
  evaluateGate,
  type GateResult,
  snapshotRuns,
  type Thresholds,
  thresholdsSchema,
} from '../../gate/index.ts';
import { readDocument, SIZE_LIMITS, validateFile } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { findBenchRun } from '../audit/stored-audits.ts';
import { withStore } from '../with-store.ts';

export async function readThresholds(file: string | undefined): Promise<Thresholds> {
  if (file === undefined) return DEFAULT_THRESHOLDS;
  // Unlike `readYaml`, this refuses an empty file, which would silently give the defaults.
  const { value, locate, verbatim } = await readDocument(file, SIZE_LIMITS.thresholds);
  return validateFile(thresholdsSchema, value, { locate, verbatim });
}

/** Gates one run that has both sides, or a baseline's run and a candidate's. */
export async function gateRuns(names: string[], thresholdsFile?: string): Promise<GateResult> {
  if (names.length > 2)
    throw new MantletError('Name one run, or two.', { hint: "The baseline's comes first." });
  const thresholds = await readThresholds(thresholdsFile);
  return withStore({}, async (store) => {
    const runs = await Promise.all(names.map((name) => findBenchRun(store, name)));
    return evaluateGate(
      await snapshotRuns(store, runs),
      runs.map(({ id }) => id),
      thresholds,
    );
  });
}
