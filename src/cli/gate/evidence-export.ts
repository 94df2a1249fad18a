import { exportAudit } from '../../audit/index.ts';
import { type EvidenceVerification, explicitVersion, exportReleaseBundle } from '../../gate/index.ts';
import { assertEmptyFolder, readKey } from '../../signing/index.ts';
import { plural } from '../../util/index.ts';
import { findBenchRun, findRunOrAudit } from '../audit/stored-audits.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { print, printableText, printJson, reportProblem } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { renderVerificationProblems } from './evidence-verify.ts';
import { readThresholds } from './gate-runs.ts';

interface ExportFlags {
  out: string;
  key?: string;
  thresholds?: string;
  release?: string;
  requireCleanSource?: boolean;
  json?: boolean;
}

function renderExport(verification: EvidenceVerification, fileCount: number, out: string): string[] {
  const { valid, verdict, audit, keyId } = verification;
  if (!valid)
    return [
      ...renderVerificationProblems(verification),
      '',
      'Nothing was written, since the bundle would not verify.',
    ];
  const signed = keyId ? `signed by the key ${keyId.slice(0, 16)}` : 'not signed';
  const result = audit ? `The audit's result: ${audit.status}` : `The gate's verdict: ${verdict}`;
  return [printableText(`Wrote ${plural(fileCount, 'file')} to ${out}, ${signed}. ${result}.`)];
}

export async function run(names: string[], flags: ExportFlags): Promise<number> {
  const { out, requireCleanSource } = flags;
  const version = validateFlag('--release', explicitVersion.optional(), flags.release);
  const key = flags.key === undefined ? undefined : await readKey(flags.key, 'private');
  const thresholds = await readThresholds(flags.thresholds);
  assertEmptyFolder(out);
  const { verification, files } = await withStore({}, async (store, home) => {
    const options = { out, home, thresholds, key, version, requireCleanSource };
    const first = await findRunOrAudit(store, names[0] ?? '');
    if ('audit' in first && names.length === 1) return exportAudit(store, first.id, options);
    const runs = await Promise.all(names.map((name) => findBenchRun(store, name)));
    const exported = await exportReleaseBundle(store, runs, options);
    for (const warning of exported.warnings) reportProblem(warning);
    return exported;
  });
  if (flags.json) await printJson({ ...verification, out, files });
  else await print(...renderExport(verification, files.length, out));
  return verification.valid ? EXIT.done : EXIT.finding;
}
