import { type BundleKind, isSameJson, type Verification } from '../../../signing/index.ts';
import type { GateVerdict } from '../../checks.ts';
import { DEFAULT_THRESHOLDS, type Thresholds } from '../../thresholds.ts';
import {
  ARTIFACTS,
  LOCKS_FOLDER,
  RELEASE_MANIFEST,
  type Release,
  type ReleaseManifest,
  type ReleaseReader,
  readEvidence,
  readGate,
  releaseClaim,
  releaseManifestSchema,
} from '../schemas.ts';
import { modelsLine, releaseLine, staleRuns, ungatedRuns } from '../summary.ts';
import { checkConfiguration, checkEvidence, checkReports, checkSbom } from './consistency.ts';
import { checkSecrets } from './secrets.ts';

interface ReleaseDetails {
  /** The recomputed verdict. A valid bundle may show that the gate failed. */
  verdict: GateVerdict;
  release: Release;
}
export type ReleaseVerification = Verification<ReleaseDetails>;

function* checkManifest({ manifest, artifactPaths: paths }: ReleaseReader): Iterable<string> {
  const { artifacts, configuration, evidence_bundle, sbom } = manifest;
  const required: string[] = Object.values(ARTIFACTS);
  if (new Set(paths).size < paths.length) yield 'the manifest lists a path twice';
  for (const path of required) if (!paths.includes(path)) yield `the manifest does not list ${path}`;
  for (const path of paths)
    if (!required.includes(path) && !path.startsWith(LOCKS_FOLDER)) yield `${path} is not part of a bundle`;
  const references = {
    [ARTIFACTS.evidence]: evidence_bundle,
    [ARTIFACTS.sbom]: sbom,
    [ARTIFACTS.config]: { path: configuration.public_config_path, sha256: configuration.public_config_hash },
  };
  for (const [path, reference] of Object.entries(references)) {
    const listed = artifacts.find((artifact) => artifact.path === path);
    if (!isSameJson(reference, { path, sha256: listed?.sha256 }))
      yield `the manifest's pointer to ${path} does not match its list`;
  }
}

function* checkCleanSource(bundle: ReleaseReader): Iterable<string> {
  const { git_sha, source_dirty } = bundle.manifest.release;
  if (git_sha === null) yield 'the release has no git commit';
  else if (source_dirty) yield 'the source tree was dirty: it had uncommitted changes or untracked files';
  yield* staleRuns(readEvidence(bundle), readGate(bundle).compared);
}

function* checkPass(bundle: ReleaseReader): Iterable<string> {
  const { verdict, compared } = readGate(bundle);
  yield* ungatedRuns(readEvidence(bundle), compared);
  if (verdict !== 'pass' && verdict !== 'warn') yield `the gate's verdict is ${verdict}`;
}

const limitsOf = ({ blocking, warnings, minimum_samples }: Thresholds) => [
  blocking,
  warnings,
  minimum_samples,
];

export const RELEASE_BUNDLE: BundleKind<ReleaseManifest, ReleaseDetails> = {
  manifestPath: RELEASE_MANIFEST,
  manifestSchema: releaseManifestSchema,
  claimOf: (bundle) => releaseClaim(bundle.manifest.release, readGate(bundle)),
  checkManifest,
  contentChecks: {
    evidence: checkEvidence,
    reports: checkReports,
    sbom: checkSbom,
    configuration: checkConfiguration,
    secrets: checkSecrets,
  },
  checkCleanSource,
  checkPass,
  describe(bundle) {
    const evidence = readEvidence(bundle);
    const { verdict, compared, policy } = readGate(bundle);
    const facts = [releaseLine(evidence), modelsLine(evidence)];
    const caveats = [...ungatedRuns(evidence, compared), ...staleRuns(evidence, compared)];
    if (!isSameJson(limitsOf(policy), limitsOf(DEFAULT_THRESHOLDS)))
      caveats.push(`The thresholds are not the defaults. They are in ${ARTIFACTS.gate}.`);
    return { verdict, release: bundle.manifest.release, facts, caveats };
  },
};
