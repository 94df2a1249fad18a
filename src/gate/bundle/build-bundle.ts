import type { KeyObject } from 'node:crypto';
import pkg from '../../../package.json' with { type: 'json' };
import type { Run } from '../../bench/index.ts';
import { keyIdOf, seal } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { distinct, sha256 } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { hasBothSides, type Matchup } from '../comparison/pair-trials.ts';
import { qualityOf } from '../comparison/quality.ts';
import { evaluateGate } from '../gate.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { takeSnapshot } from '../snapshot/take-snapshot.ts';
import type { Thresholds } from '../thresholds.ts';
import {
  ARTIFACTS,
  artifactsOf,
  type Evidence,
  type Files,
  FORMATS,
  jsonFile,
  LOCKS,
  MANIFEST,
  type Manifest,
  modelsIn,
  releaseClaim,
  runIdsIn,
} from './bundle.ts';
import { caseSnapshots } from './case-snapshots.ts';
import { digestHider } from './digest-key.ts';
import { hideAllPaths, hidePaths } from './local-paths.ts';
import type { Project } from './project.ts';
import { publicConfig } from './public-config.ts';
import { sbomOf } from './sbom/sbom.ts';
import { scrubberFor } from './scrubber.ts';
import { summaryOf } from './summary.ts';

export interface Contents {
  runs: Run[];
  project: Project;
  thresholds: Thresholds;
  key?: KeyObject;
  /** The state folder. */
  home: string;
}

/** The runs that have a baseline of their own, pooled. If none has, one run or two, as the gate takes them. */
function matchupsOf(snapshot: Snapshot): Matchup[] {
  const own = snapshot.filter(hasBothSides).map(({ id }) => [id]);
  return own.length > 0 || snapshot.length > 2 ? own : [snapshot.map(({ id }) => id)];
}

function manifestOf(
  artifacts: Files,
  evidence: Evidence,
  key: KeyObject | undefined,
  database: string,
): Manifest {
  const pointer = (path: string) => ({ path, sha256: sha256(artifacts.get(path) ?? '') });
  return {
    schema_version: FORMATS[2],
    release: evidence.release,
    components: {
      profile: evidence.profile,
      mantlet: pkg.version,
      node: process.versions.node,
      database,
      ...modelsIn(evidence),
    },
    artifacts: artifactsOf(artifacts),
    configuration: {
      public_config_path: ARTIFACTS.config,
      public_config_hash: pointer(ARTIFACTS.config).sha256,
      secret_values_included: false,
    },
    runs: runIdsIn(evidence),
    evidence_bundle: pointer(ARTIFACTS.evidence),
    sbom: pointer(ARTIFACTS.sbom),
    signed_by: key ? keyIdOf(key) : null,
  };
}

/** Every report comes from the one snapshot that evidence.json holds, so that anyone can make them again. */
export async function buildBundle(
  store: Store,
  { runs, project, thresholds, key, home }: Contents,
): Promise<Files> {
  const { locks, unreadLocks } = project;
  const release = hideAllPaths(project.release);
  const scrub = await scrubberFor(store, runs);
  // Paths go first, while they are whole. `hideAllPaths` then covers the names, which are not scrubbed.
  const hide = (text: string): string => scrub(hidePaths(text));
  const hideDigest = digestHider(home);
  const snapshot = hideAllPaths(await takeSnapshot(store, runs, hide));
  for (const trial of snapshot.flatMap(({ trials, rechecks = [] }) => [...trials, ...rechecks]))
    trial.case_digest = hideDigest(trial.case_digest);
  const profile = hideLikelySecrets(
    hidePaths(distinct(runs.map(({ plan }) => plan.rig?.profile ?? 'default')).join(', ')),
  );
  const evidence: Evidence = { schema_version: 'mantlet.evidence.v1', release, profile, runs: snapshot };
  const ruling = evaluateGate(snapshot, matchupsOf(snapshot), hideAllPaths(thresholds), {
    now: new Date(release.generated_at),
  });
  const quality = qualityOf(snapshot);

  const files: Files = new Map([
    [ARTIFACTS.evidence, Buffer.from(`${JSON.stringify(evidence)}\n`)],
    [ARTIFACTS.summary, Buffer.from(summaryOf(evidence, ruling, quality))],
    [ARTIFACTS.quality, jsonFile(quality)],
    [ARTIFACTS.comparison, jsonFile(ruling.comparison)],
    [ARTIFACTS.gate, jsonFile(ruling.gate)],
    [ARTIFACTS.sbom, jsonFile(sbomOf({ release, locks, unreadLocks }, pkg.version))],
    [ARTIFACTS.config, jsonFile(hideAllPaths(publicConfig(runs, profile)))],
    [ARTIFACTS.cases, jsonFile(hideAllPaths(await caseSnapshots(store, runs, hide, hideDigest)))],
    ...[...locks].map(([path, bytes]): [string, Buffer] => [LOCKS + path, bytes]),
  ]);
  files.set(MANIFEST, jsonFile(manifestOf(files, evidence, key, store.engine)));
  return seal(files, releaseClaim(release, ruling.gate), key);
}
