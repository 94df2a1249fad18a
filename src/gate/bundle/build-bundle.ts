import type { KeyObject } from 'node:crypto';
import pkg from '../../../package.json' with { type: 'json' };
import { type Case, type Run, runStoreOf } from '../../bench/index.ts';
import { type Files, jsonFile, sealBundle, writeBundle } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { distinct, MantletError, sha256 } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { compareRuns } from '../comparison/compare.ts';
import { type ComparedRunIds, hasBothSides } from '../comparison/pair-trials.ts';
import { applyThresholds } from '../gate.ts';
import { qualityReport } from '../quality.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { distinctRuns, snapshotRuns } from '../snapshot/take-snapshot.ts';
import type { Thresholds } from '../thresholds.ts';
import { hideAllPaths, hidePaths } from './local-paths.ts';
import { readProject } from './project.ts';
import { publicCases, publicConfig } from './public-files.ts';
import { sbomOf } from './sbom/sbom.ts';
import {
  ARTIFACTS,
  FORMAT_2,
  LOCKS_FOLDER,
  modelsIn,
  type ReleaseEvidence,
  releaseClaim,
  runIdsIn,
} from './schemas.ts';
import { createScrubber } from './scrubber.ts';
import { summaryOf } from './summary.ts';
import { RELEASE_BUNDLE } from './verify/release-bundle.ts';

interface BuildOptions {
  /** The state folder, and where the bundle will be written. Neither makes the source tree dirty. */
  home: string;
  out?: string;
  thresholds: Thresholds;
  key?: KeyObject;
  /** Overrides the project's own version. */
  version?: string;
}

/** Pools the runs that have a baseline of their own. If none has, one or two runs are compared as `gate` would. */
function runsToCompare(snapshot: Snapshot): ComparedRunIds[] {
  const twoSided = snapshot.filter(hasBothSides).map(({ id }) => [id]);
  return twoSided.length > 0 || snapshot.length > 2 ? twoSided : [snapshot.map(({ id }) => id)];
}

async function* casesOf(store: Store, runs: Run[]): AsyncIterable<Case> {
  for (const { id } of runs) yield* runStoreOf(store).cases(id);
}

function manifestOf(artifacts: Files, evidence: ReleaseEvidence, database: string) {
  const { release, profile } = evidence;
  const reference = (path: string) => ({ path, sha256: sha256(artifacts.get(path) ?? '') });
  return {
    schema_version: FORMAT_2,
    release,
    components: {
      profile,
      mantlet: pkg.version,
      node: process.versions.node,
      database,
      ...modelsIn(evidence),
    },
    configuration: {
      public_config_path: ARTIFACTS.config,
      public_config_hash: reference(ARTIFACTS.config).sha256,
      secret_values_included: false,
    },
    runs: runIdsIn(evidence),
    evidence_bundle: reference(ARTIFACTS.evidence),
    sbom: reference(ARTIFACTS.sbom),
  } as const;
}

/**
 * Builds the bundle for these runs and the project in the working folder. Every report is computed from the snapshot
 * in evidence.json, so that anyone can compute it again.
 */
export async function buildReleaseBundle(
  store: Store,
  namedRuns: Run[],
  { home, out, thresholds, key, version }: BuildOptions,
): Promise<{ files: Files; warnings: string[] }> {
  const runs = distinctRuns(namedRuns);
  // A finished run never changes, so reading several gives a consistent view of the store.
  for (const { id, finishedAt } of runs)
    if (!finishedAt)
      throw new MantletError(`Run ${id} is not finished.`, {
        hint: `Finish it with: mantlet run --resume ${id}`,
      });
  const project = await readProject(out ? [out, home] : [home], version);
  const release = hideAllPaths(project.release);

  const scrub = await createScrubber(casesOf(store, runs), home);
  // Names are not scrubbed, so `hideAllPaths` covers them.
  const snapshot = hideAllPaths(await snapshotRuns(store, runs, scrub.text));
  for (const trial of snapshot.flatMap(({ trials, rechecks = [] }) => [...trials, ...rechecks]))
    trial.case_digest = scrub.digest(trial.case_digest);
  const profiles = distinct(runs.map(({ plan }) => plan.targetConfig?.profile ?? 'default'));
  const profile = hideLikelySecrets(hidePaths(profiles.join(', ')));
  const evidence: ReleaseEvidence = {
    schema_version: 'mantlet.evidence.v1',
    release,
    profile,
    runs: snapshot,
  };
  const now = new Date(release.generated_at);
  const comparison = compareRuns(snapshot, runsToCompare(snapshot));
  const result = applyThresholds(snapshot, comparison, hideAllPaths(thresholds), { now });
  const quality = qualityReport(snapshot);

  const artifacts: Files = new Map([
    [ARTIFACTS.evidence, Buffer.from(`${JSON.stringify(evidence)}\n`)],
    [ARTIFACTS.summary, Buffer.from(summaryOf(evidence, result, quality))],
    [ARTIFACTS.quality, jsonFile(quality)],
    [ARTIFACTS.comparison, jsonFile(result.comparison)],
    [ARTIFACTS.gate, jsonFile(result.gate)],
    [ARTIFACTS.sbom, jsonFile(sbomOf(release, project.locks, project.unreadLocks))],
    [ARTIFACTS.config, jsonFile(hideAllPaths(publicConfig(runs, profile)))],
    [ARTIFACTS.cases, jsonFile(hideAllPaths(await publicCases(casesOf(store, runs), scrub)))],
  ]);
  for (const [path, bytes] of project.locks) artifacts.set(LOCKS_FOLDER + path, bytes);
  const manifest = manifestOf(artifacts, evidence, store.engine);
  const claim = releaseClaim(release, result.gate);
  return {
    files: sealBundle(RELEASE_BUNDLE, { artifacts, manifest, claim, key }),
    warnings: project.warnings,
  };
}

export async function exportReleaseBundle(
  store: Store,
  runs: Run[],
  options: BuildOptions & { out: string; requireCleanSource?: boolean },
) {
  const { files, warnings } = await buildReleaseBundle(store, runs, options);
  return { ...writeBundle(RELEASE_BUNDLE, files, options), warnings };
}
