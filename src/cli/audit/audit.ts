import { join } from 'node:path';
import {
  auditKey,
  buildAuditBundle,
  bundleFolder,
  environmentFromFlags,
  fetchManifest,
  type ManifestEntry,
  placeAudit,
  readManifest,
  type SandboxOptions,
  SourceError,
  saveBundle,
  storeAudit,
} from '../../audit/index.ts';
import { checkEmpty, writeFiles } from '../../signing/index.ts';
import { newRunId, withLongWaits } from '../../store/index.ts';
import { type Environment, isFolder, readEnvironment } from '../../util/files/index.ts';
import { MantletError, UnavailableError, url } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { given } from '../flags.ts';
import { orInterrupted, untilStopped } from '../stop-signal.ts';
import { log, print, printJson, safe } from '../terminal.ts';
import { withStore } from '../with-store.ts';
import { type Auditor, type AuditorFlags, auditorFrom } from './audit-setup.ts';
import { renderAudit } from './render/audit.ts';

interface AuditFlags extends AuditorFlags {
  url?: string;
  name?: string;
  env?: string[];
  pull: boolean;
  out?: string;
  json?: boolean;
}

/** The user gave this address, so it may be a private one. */
async function manifestAt(place: string, { egress }: Auditor, signal: AbortSignal): Promise<ManifestEntry> {
  if (!/^https?:\/\//i.test(place))
    return readManifest(isFolder(place) ? join(place, 'manifest.json') : place);
  // A login or a query may hold a key.
  const source = place.replace(/\/\/[^/]*@/, '//').replace(/\?[^#]*/, '');
  const entry = await fetchManifest(place, { ...egress, allowPrivate: true }, signal).catch(
    (error): ManifestEntry => {
      if (!(error instanceof SourceError)) throw error;
      if (error.isLasting) return { event: 'manifest', source, problem: error.message };
      throw new UnavailableError(`Could not fetch the manifest: ${error.message}.`, {
        hint: 'Check its address, or give a file.',
      });
    },
  );
  return { ...entry, source };
}

function sandboxFrom(
  { env = [], pull }: AuditFlags,
  { engine, egress }: Auditor,
  own: Environment,
): SandboxOptions {
  return {
    engine,
    egress,
    environment: environmentFromFlags(env, own),
    images: { via: pull ? 'engine' : 'local' },
  };
}

export async function run([place]: string[], flags: AuditFlags): Promise<number> {
  if (place === undefined && flags.url === undefined)
    throw new MantletError('Name a manifest, or a running agent with --url.', {
      hint: 'To begin a new agent: mantlet audit init',
    });
  if (flags.out !== undefined) checkEmpty(flags.out);
  const environment = await readEnvironment();
  const auditor = await auditorFrom(flags, environment);
  const address = given('--url', url.optional(), flags.url);
  const where = address ? new URL(address) : sandboxFrom(flags, auditor, environment);
  const signal = untilStopped();

  const audit = withStore({}, async (store, home) => {
    const key = await auditKey(home, flags.key);
    const manifest = place === undefined ? undefined : await manifestAt(place, auditor, signal);
    const events = await placeAudit(
      store,
      { local: flags.local, queue: flags.queue, log },
      {
        manifest,
        where,
        keys: environmentFromFlags(flags.env ?? [], environment),
        expectedName: flags.name,
        examiner: auditor.examiner(),
        signal,
        onProgress: log,
      },
    );
    const stored = await storeAudit(withLongWaits(store), newRunId(), events);
    const { files, report, evidenceHash, reportHash } = buildAuditBundle(stored, key);
    saveBundle(bundleFolder(home, stored.id), files);
    if (flags.out !== undefined) writeFiles(flags.out, files);

    const evidence = flags.out ?? bundleFolder(home, stored.id);
    if (flags.json) await printJson({ ...report, runId: stored.id, evidence, evidenceHash, reportHash });
    else await print(...renderAudit(report), safe(`Signed evidence: ${evidence}`));
    if (flags.pull && report.reasons.includes('IMAGE_PULL_FAILED'))
      log('For an image that you built on this machine, add --no-pull.');
    return report.status === 'Passed' ? EXIT.done : EXIT.finding;
  });
  return orInterrupted(signal, audit);
}
