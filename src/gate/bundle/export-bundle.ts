import type { KeyObject } from 'node:crypto';
import { runsIn } from '../../bench/index.ts';
import { writeBundle } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import type { Thresholds } from '../thresholds.ts';
import { buildReleaseBundle } from './build-bundle.ts';
import { RELEASE_BUNDLE } from './verify/release-bundle.ts';
import type { EvidenceVerification } from './verify/verify-evidence.ts';

export interface ExportOptions {
  runs: string[];
  out: string;
  home: string;
  thresholds: Thresholds;
  key?: KeyObject;
  version?: string;
  requireCleanSource?: boolean;
}

export async function exportBundle(
  store: Store,
  options: ExportOptions,
): Promise<{ verification: EvidenceVerification; files: string[]; warnings: string[] }> {
  const runs = await Promise.all(options.runs.map((name) => runsIn(store).findRun(name)));
  const { files, warnings } = await buildReleaseBundle(store, runs, options);
  return { ...writeBundle(RELEASE_BUNDLE, files, options), warnings };
}
