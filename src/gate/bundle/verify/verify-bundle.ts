import type { KeyObject } from 'node:crypto';
import {
  type Folder,
  integrityChecks,
  isSame,
  runChecks,
  trustIn,
  type Verification,
  type VerifyOptions,
} from '../../../signing/index.ts';
import { USUAL_THRESHOLDS } from '../../thresholds.ts';
import { ARTIFACTS, LOCKS } from '../bundle.ts';
import { modelsLine, releaseLine, staleRuns, ungatedRuns } from '../summary.ts';
import { checkConfiguration, checkEvidence, checkReports, checkSbom } from './consistency.ts';
import { OpenedBundle } from './opened-bundle.ts';
import { checkSecrets } from './secrets.ts';

function* checkManifest(bundle: OpenedBundle): Iterable<string> {
  const { artifacts, configuration, evidence_bundle, sbom } = bundle.manifest;
  const paths = bundle.artifactPaths;
  const known: string[] = Object.values(ARTIFACTS);
  if (new Set(paths).size < paths.length) yield 'the manifest lists a path twice';
  for (const path of known) if (!paths.includes(path)) yield `the manifest does not list ${path}`;
  for (const path of paths)
    if (!known.includes(path) && !path.startsWith(LOCKS)) yield `${path} is no part of a bundle`;
  const pointers = [
    [ARTIFACTS.evidence, evidence_bundle],
    [ARTIFACTS.sbom, sbom],
    [ARTIFACTS.config, { path: configuration.public_config_path, sha256: configuration.public_config_hash }],
  ] as const;
  for (const [path, pointer] of pointers) {
    const listed = artifacts.find((each) => each.path === path);
    if (!isSame(pointer, { path, sha256: listed?.sha256 }))
      yield `the manifest's pointer to ${path} does not match its list`;
  }
}

function* checkSource({ manifest: { release }, evidence, gate }: OpenedBundle): Iterable<string> {
  if (release.git_sha === null) yield 'the release is from no git commit';
  else if (release.source_dirty)
    yield 'the source tree was dirty: it had uncommitted changes or untracked files';
  yield* staleRuns(evidence, gate.compared);
}

function* checkVerdict({ evidence, gate: { verdict, compared } }: OpenedBundle): Iterable<string> {
  yield* ungatedRuns(evidence, compared);
  if (verdict !== 'pass' && verdict !== 'warn') yield `the gate's verdict is ${verdict}`;
}

function aboutValid(bundle: OpenedBundle, publicKey: KeyObject | undefined): Partial<Verification> {
  const { manifest, evidence, gate } = bundle;
  const { caveat, ...signing } = trustIn(bundle, publicKey);
  const limitsOf = ({ blocking, warnings, minimum_samples }: typeof gate.policy) => [
    blocking,
    warnings,
    minimum_samples,
  ];
  return {
    ...signing,
    verdict: gate.verdict,
    release: manifest.release,
    facts: [releaseLine(evidence), modelsLine(evidence)],
    caveats: [
      ...ungatedRuns(evidence, gate.compared),
      ...staleRuns(evidence, gate.compared),
      ...(isSame(limitsOf(gate.policy), limitsOf(USUAL_THRESHOLDS))
        ? []
        : ["The thresholds are the exporter's own. They are in release-gate.json."]),
      caveat,
    ],
  };
}

/** Reads nothing but the folder. */
export function verifyBundle(
  folder: Folder,
  { publicKey, requireCleanSource, requirePass }: VerifyOptions,
): Verification {
  const bundle = new OpenedBundle(folder);
  const verification = runChecks(bundle, {
    manifest: checkManifest,
    ...integrityChecks(publicKey),
    evidence: checkEvidence,
    reports: checkReports,
    sbom: checkSbom,
    configuration: checkConfiguration,
    secrets: checkSecrets,
    ...(requireCleanSource && { 'clean-source': checkSource }),
    ...(requirePass && { verdict: checkVerdict }),
  });
  return verification.valid ? { ...verification, ...aboutValid(bundle, publicKey) } : verification;
}
