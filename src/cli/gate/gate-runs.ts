import { runsIn } from '../../bench/index.ts';
import {
  evaluateGate,
  type GateResult,
  type Thresholds,
  takeSnapshot,
  thresholdsSchema,
  USUAL_THRESHOLDS,
} from '../../gate/index.ts';
import { readDocument, SIZE_LIMITS, validateFile } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { withStore } from '../with-store.ts';

export async function readThresholds(file: string | undefined): Promise<Thresholds> {
  if (file === undefined) return USUAL_THRESHOLDS;
  // Unlike `readYaml`, this refuses an empty file, which would silently give the defaults.
  const { value, locate, verbatim } = await readDocument(file, SIZE_LIMITS.thresholds);
  return validateFile(thresholdsSchema, value, { locate, verbatim });
}

/** The gate on one run with both sides, or on a baseline's run and a candidate's. */
export async function readRuling(names: string[], thresholdsFile?: string): Promise<GateResult> {
  if (names.length > 2)
    throw new MantletError('Name one run, or two.', { hint: "The baseline's comes first." });
  const thresholds = await readThresholds(thresholdsFile);
  return withStore({}, async (store) => {
    const runs = await Promise.all(names.map((name) => runsIn(store).findRun(name)));
    return evaluateGate(await takeSnapshot(store, runs), [runs.map(({ id }) => id)], thresholds);
  });
}
