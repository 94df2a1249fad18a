import { createPublicKey, type KeyObject } from 'node:crypto';
import { type Run, runsIn } from '../../bench/index.ts';
import { checkEmpty, inMemory, type Verification, writeFiles } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { distinct, MantletError } from '../../util/index.ts';
import type { Thresholds } from '../thresholds.ts';
import { buildBundle } from './build-bundle.ts';
import type { Files } from './bundle.ts';
import { readProject } from './project.ts';
import { verifyBundle } from './verify/verify-bundle.ts';

export interface ExportOptions {
  /** Each by its id, the start of it, or `latest`. */
  runs: string[];
  out: string;
  /** The state folder, which does not make the project dirty. */
  home: string;
  thresholds: Thresholds;
  key?: KeyObject;
  version?: string;
  requireCleanSource?: boolean;
}

/** A finished run never changes, so reading several is one snapshot of the store. */
async function finishedRuns(store: Store, names: string[]): Promise<Run[]> {
  const found = await Promise.all(names.map((name) => runsIn(store).findRun(name)));
  const open = found.find(({ finishedAt }) => !finishedAt);
  if (open)
    throw new MantletError(`Run ${open.id} is not finished.`, {
      hint: `Finish it with: mantlet run --resume ${open.id}`,
    });
  return distinct(found.map(({ id }) => id)).flatMap((id) => found.find((run) => run.id === id) ?? []);
}

/** A bundle for the project in the working folder, and whether it verifies. */
export async function makeBundle(
  store: Store,
  {
    runs: names,
    out,
    home,
    thresholds,
    key,
    version,
    requireCleanSource,
  }: Omit<ExportOptions, 'out'> & { out?: string },
): Promise<{ verification: Verification; files: Files; warnings: string[] }> {
  const runs = await finishedRuns(store, names);
  const project = await readProject('.', { version, outputs: [out ?? [], home].flat() });
  const files = await buildBundle(store, { runs, project, thresholds, key, home });
  const verification = verifyBundle(inMemory(files), {
    publicKey: key && createPublicKey(key),
    requireCleanSource,
  });
  return { verification, files, warnings: project.warnings };
}

/** Writes only a bundle that verifies. */
export async function exportBundle(
  store: Store,
  options: ExportOptions,
): Promise<{ verification: Verification; files: string[]; warnings: string[] }> {
  checkEmpty(options.out);
  const { verification, files, warnings } = await makeBundle(store, options);
  if (verification.valid) writeFiles(options.out, files);
  return { verification, files: verification.valid ? [...files.keys()] : [], warnings };
}
