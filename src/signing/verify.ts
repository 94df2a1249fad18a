import type { KeyObject } from 'node:crypto';
import type { Reason, Status } from '../audit/record/audit.ts';
import type { Release } from '../gate/bundle/bundle.ts';
import type { Verdict } from '../gate/checks.ts';
import { messageOf } from '../util/index.ts';
import type { SealedFolder } from './bundle-reader.ts';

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
  /** In place of those two, for the bundle of an audit. */
  audit?: { status: Status; score: number; reasons: Reason[]; evidenceHash: string };
  /** What the bundle is about, and what it does not prove, in sentences. */
  facts?: string[];
  caveats?: string[];
}

const MOST_PROBLEMS = 20;

const UNPROVEN =
  'this shows only that the files agree with each other. It does not prove who made them, or that they are ' +
  'unchanged: anyone can edit the results and write new checksums.';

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

export function runChecks<Bundle extends SealedFolder>(
  bundle: Bundle,
  wanted: Record<string, (bundle: Bundle) => Iterable<string>>,
): Verification {
  // Every other check reads the manifest, and would only repeat what is wrong with it.
  const unreadable = problemsOf(() => (bundle.manifest ? [] : ['there is no manifest']));
  const checks =
    unreadable.length > 0
      ? [{ name: 'manifest', problems: unreadable }]
      : Object.entries(wanted).map(([name, check]) => ({ name, problems: problemsOf(() => check(bundle)) }));
  return { format: 1, valid: checks.every(({ problems }) => problems.length === 0), checks };
}

/** What the signature of a valid bundle is worth. */
export function trustIn(
  { manifest }: SealedFolder,
  publicKey: KeyObject | undefined,
): Pick<Verification, 'signature' | 'keyId'> & { caveat: string } {
  const signature = manifest.signed_by === null ? 'none' : publicKey ? 'valid' : 'unchecked';
  const trust = {
    none: `The bundle is not signed, so ${UNPROVEN}`,
    unchecked: `The signature was not checked, since no --public-key was given. So ${UNPROVEN}`,
    valid:
      "The signature shows that the key's holder exported these files. It does not show that the runs were honest, or the only ones.",
  };
  return { signature, keyId: manifest.signed_by ?? undefined, caveat: trust[signature] };
}
