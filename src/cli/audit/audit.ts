import {
  auditKey,
  environmentFromFlags,
  loadManifest,
  performAudit,
  saveAuditBundle,
} from '../../audit/index.ts';
import { assertEmptyFolder, writeFiles } from '../../signing/index.ts';
import { newRunId, withLongWaits } from '../../store/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { httpUrlSchema, MantletError } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { abortOnStopSignal, orInterrupted } from '../stop-signal.ts';
import { log, print, printableText, printJson } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { type AuditorFlags, auditorSettingsFrom } from './auditor-flags.ts';
import { renderAudit } from './render-audit.ts';

interface AuditFlags extends AuditorFlags {
  url?: string;
  name?: string;
  env?: string[];
  pull: boolean;
  out?: string;
}

export async function run([location]: string[], flags: AuditFlags): Promise<number> {
  if (location === undefined && flags.url === undefined)
    throw new MantletError('Name a manifest, or a running agent with --url.', {
      hint: 'To start a new agent, run: mantlet audit init',
    });
  if (flags.out !== undefined) assertEmptyFolder(flags.out);
  const environment = await readEnvironment();
  const signal = abortOnStopSignal();
  const options = {
    ...(await auditorSettingsFrom(flags, environment)),
    images: { via: flags.pull ? 'engine' : 'local' } as const,
    url: validateFlag('--url', httpUrlSchema.optional(), flags.url),
    environment: environmentFromFlags(flags.env, environment),
    expectedName: flags.name,
    signal,
    onProgress: log,
  };

  const command = withStore({}, async (store, home) => {
    const key = await auditKey(home, flags.key);
    const manifest =
      location === undefined ? undefined : await loadManifest(location, options.egress, signal);
    const placement = { local: flags.local, queue: flags.queue, log };
    const audit = await performAudit(withLongWaits(store), newRunId(), placement, { ...options, manifest });
    const { files, report, folder, ...hashes } = saveAuditBundle(home, audit, key);
    if (flags.out !== undefined) writeFiles(flags.out, files);

    const evidence = flags.out ?? folder;
    if (flags.json) await printJson({ ...report, runId: audit.id, evidence, ...hashes });
    else await print(...renderAudit(report), printableText(`Signed evidence: ${evidence}`));
    if (flags.pull && report.reasons.includes('IMAGE_PULL_FAILED'))
      log('For an image that you built on this machine, add --no-pull.');
    return report.status === 'Passed' ? EXIT.done : EXIT.finding;
  });
  return orInterrupted(signal, command);
}
