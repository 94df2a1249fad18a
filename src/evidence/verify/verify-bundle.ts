import type { KeyObject } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import type { Verdict } from '../../reports/gate/checks.ts';
import { USUAL_THRESHOLDS } from '../../reports/gate/thresholds.ts';
import type { Release } from '../bundle.ts';
import { modelsLine, releaseLine, staleRuns, ungatedRuns } from '../summary.ts';
import { checkConfiguration, checkEvidence, checkReports, checkSbom } from './consistency.ts';
import type { Folder } from './folder.ts';
import { checkDigests, checkFiles, checkManifest, checkSignature } from './integrity.ts';
import { isSame, OpenedBundle } from './opened-bundle.ts';
import { checkSecrets } from './secrets.ts';

export interface VerifyOptions {
  publicKey?: KeyObject;
  requireCleanSource?: boolean;
  requirePass?: boolean;
}

export interface Verification {
  format: 1;
  valid: boolean;
  checks: { name: string; problems: string[] }[];
  /** The rest is there only if the bundle is valid. `unchecked`: it is signed, but no key was given. */
  signature?: 'valid' | 'unchecked' | 'none';
  keyId?: string;
  /** As recomputed. A valid bundle may well show that the gate failed. */
  verdict?: Verdict;
  release?: Release;
  /** What the bundle is about, and what it does not prove, in sentences. */
  facts?: string[];
  caveats?: string[];
}

const MOST_PROBLEMS = 20;

const UNPROVEN =
  'this shows only that the files agree with each other. It does not prove who made them, or that they are ' +
  'unchanged: anyone can edit the results and write new checksums.';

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

/** A check that cannot be made has failed. */
function problemsOf(check: () => Iterable<string>): string[] {
  const problems: string[] = [];
  try {
    for (const problem of check()) if (problems.push(problem) === MOST_PROBLEMS) break;
  } catch (error) {
    problems.push(...messageOf(error).split('\n'));
  }
  return problems;
}

function aboutValid({ manifest, evidence, gate }: OpenedBundle, hasKey: boolean): Partial<Verification> {
  const signature = manifest.signed_by === null ? 'none' : hasKey ? 'valid' : 'unchecked';
  const limitsOf = ({ blocking, warnings, minimum_samples }: typeof gate.policy) => [
    blocking,
    warnings,
    minimum_samples,
  ];
  const trust = {
    none: `The bundle is not signed, so ${UNPROVEN}`,
    unchecked: `The signature was not checked, since no --public-key was given. So ${UNPROVEN}`,
    valid:
      "The signature shows that the key's holder exported these files. It does not show that the runs were honest, or the only ones.",
  };
  return {
    signature,
    keyId: manifest.signed_by ?? undefined,
    verdict: gate.verdict,
    release: manifest.release,
    facts: [releaseLine(evidence), modelsLine(evidence)],
    caveats: [
      ...ungatedRuns(evidence, gate.compared),
      ...staleRuns(evidence, gate.compared),
      ...(isSame(limitsOf(gate.policy), limitsOf(USUAL_THRESHOLDS))
        ? []
        : ["The thresholds are the exporter's own. They are in release-gate.json."]),
      trust[signature],
    ],
  };
}

/** Reads nothing but the folder. */
export function verifyBundle(
  folder: Folder,
  { publicKey, requireCleanSource, requirePass }: VerifyOptions,
): Verification {
  const bundle = new OpenedBundle(folder);
  const wanted: Record<string, (bundle: OpenedBundle) => Iterable<string>> = {
    manifest: checkManifest,
    files: checkFiles,
    digests: checkDigests,
    [publicKey ? 'signature' : 'attestation']: () => checkSignature(bundle, publicKey),
    evidence: checkEvidence,
    reports: checkReports,
    sbom: checkSbom,
    configuration: checkConfiguration,
    secrets: checkSecrets,
    ...(requireCleanSource && { 'clean-source': checkSource }),
    ...(requirePass && { verdict: checkVerdict }),
  };
  // Every other check reads the manifest, and would only repeat what is wrong with it.
  const unreadable = problemsOf(() => (bundle.manifest ? [] : ['there is no manifest']));
  const checks =
    unreadable.length > 0
      ? [{ name: 'manifest', problems: unreadable }]
      : Object.entries(wanted).map(([name, check]) => ({ name, problems: problemsOf(() => check(bundle)) }));
  const valid = checks.every(({ problems }) => problems.length === 0);
  return { format: 1, valid, checks, ...(valid && aboutValid(bundle, publicKey !== undefined)) };
}
