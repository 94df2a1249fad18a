import { runsIn } from '../../bench/records/run-store.ts';
import { evaluateGate, type Ruling } from '../../gate/gate.ts';
import { takeSnapshot } from '../../gate/snapshot/take-snapshot.ts';
import { type Thresholds, thresholdsSchema, USUAL_THRESHOLDS } from '../../gate/thresholds.ts';
import { MantletError } from '../../util/errors.ts';
import { SIZE_LIMITS } from '../../util/files/limits.ts';
import { readDocument } from '../../util/files/read-yaml.ts';
import { validateFile } from '../../util/files/validate-file.ts';
import { withStore } from '../with-store.ts';

export async function readThresholds(file: string | undefined): Promise<Thresholds> {
  if (file === undefined) return USUAL_THRESHOLDS;
  // Unlike `readYaml`, this refuses an empty file, which would silently give the defaults.
  const { value, locate, verbatim } = await readDocument(file, SIZE_LIMITS.thresholds);
  return validateFile(thresholdsSchema, value, { locate, verbatim });
}

/** The gate on one run with both sides, or on a baseline's run and a candidate's. */
export async function readRuling(names: string[], thresholdsFile?: string): Promise<Ruling> {
  if (names.length > 2)
    throw new MantletError('Name one run, or two.', { hint: "The baseline's comes first." });
  const thresholds = await readThresholds(thresholdsFile);
  return withStore({}, async (store) => {
    const runs = await Promise.all(names.map((name) => runsIn(store).findRun(name)));
    return evaluateGate(await takeSnapshot(store, runs), [runs.map(({ id }) => id)], thresholds);
  });
}
