import { exportAudit } from '../../audit/index.ts';
import { runsIn } from '../../bench/index.ts';
import { explicitVersion, exportBundle } from '../../gate/index.ts';
import { readKey } from '../../signing/index.ts';
import { plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { given } from '../flags.ts';
import { print, printJson, reportProblem, safe } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { readThresholds } from './gate-runs.ts';
import { renderProblems } from './render/verification.ts';

interface ExportFlags {
  out: string;
  key?: string;
  thresholds?: string;
  release?: string;
  requireCleanSource?: boolean;
  json?: boolean;
}

export async function run(runs: string[], flags: ExportFlags): Promise<number> {
  const { out, requireCleanSource } = flags;
  const version = given('--release', explicitVersion.optional(), flags.release);
  const key = flags.key === undefined ? undefined : await readKey(flags.key, 'private');
  const thresholds = await readThresholds(flags.thresholds);
  const { verification, files, warnings } = await withStore({}, async (store, home) => {
    const options = { runs, out, home, thresholds, key, version, requireCleanSource };
    const only = runs.length === 1 ? await runsIn(store).findRun(runs[0] ?? '') : undefined;
    return only?.audit ? exportAudit(store, only.id, options) : exportBundle(store, options);
  });
  const { valid, verdict, audit, keyId } = verification;
  for (const warning of warnings) reportProblem(warning);
  if (flags.json) await printJson({ ...verification, out, files });
  else if (!valid)
    await print(
      ...renderProblems(verification),
      '',
      'Nothing was written, since the bundle would not verify.',
    );
  else {
    const signed = keyId ? `signed by the key ${keyId.slice(0, 16)}` : 'not signed';
    await print(
      safe(
        `Wrote ${plural(files.length, 'file')} to ${out}, ${signed}. ${audit ? `The audit's result: ${audit.status}` : `The gate's verdict: ${verdict}`}.`,
      ),
    );
  }
  return valid ? EXIT.done : EXIT.finding;
}
