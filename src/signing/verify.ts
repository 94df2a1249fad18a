import type { KeyObject } from 'node:crypto';
import type { z } from 'zod';
import { messageOf, sha256 } from '../util/index.ts';
import { type Claim, checkSignature } from './attestation.ts';
import { BundleReader } from './bundle-reader.ts';
import type { Folder } from './folder.ts';
import { type BaseManifest, CHECKSUMS, checksumsOf, ENVELOPE } from './manifest.ts';

/** Yields a sentence for each problem. A check that throws has failed. */
type BundleCheck<Manifest extends BaseManifest> = (bundle: BundleReader<Manifest>) => Iterable<string>;

/** What is particular to one kind of bundle, such as a release's or an audit's. */
export interface BundleKind<Manifest extends BaseManifest, Details = unknown> {
  manifestPath: string;
  manifestSchema: z.ZodType<Manifest>;
  /** What the signed statement must say. */
  claimOf(bundle: BundleReader<Manifest>): Claim;
  /** Checks that the manifest lists the right files. */
  checkManifest: BundleCheck<Manifest>;
  /** Checks that the files agree with each other, by the name under which each check is reported. */
  contentChecks: Record<string, BundleCheck<Manifest>>;
  /** These two run only with `requireCleanSource` and `requirePass`. */
  checkCleanSource: BundleCheck<Manifest>;
  checkPass: BundleCheck<Manifest>;
  /** Describes a valid bundle. `facts` say what it is about, and `caveats` what it does not prove. */
  describe(bundle: BundleReader<Manifest>): Details & { facts: string[]; caveats: string[] };
}

export interface VerifyOptions {
  publicKey?: KeyObject;
  requireCleanSource?: boolean;
  requirePass?: boolean;
}

/** The optional fields are present only if the bundle is valid. */
export type Verification<Details = unknown> = Partial<Details> & {
  format: 1;
  valid: boolean;
  checks: { name: string; problems: string[] }[];
  /** `unchecked`: the bundle is signed, but no key was given. */
  signature?: keyof typeof SIGNATURE_CAVEATS;
  keyId?: string;
  facts?: string[];
  caveats?: string[];
};

const MAX_PROBLEMS = 20;

const UNPROVEN =
  'this shows only that the files agree with each other. It does not prove who made them, or that they are ' +
  'unchanged: anyone can edit the results and write new checksums.';
const SIGNATURE_CAVEATS = {
  none: `The bundle is not signed, so ${UNPROVEN}`,
  unchecked: `The signature was not checked, since no --public-key was given. So ${UNPROVEN}`,
  valid:
    "The signature shows that the key's holder exported these files. It does not show that the runs were honest, or the only ones.",
};

// `checkFiles` and `checkDigests` show that a folder holds the bytes that were exported, and no others.

function checksummedPaths({ artifactPaths, manifestPath, manifest }: BundleReader): string[] {
  return [...artifactPaths, manifestPath, ...(manifest.signed_by ? [ENVELOPE] : [])];
}

function* checkFiles(bundle: BundleReader): Iterable<string> {
  const { entries } = bundle.folder;
  const expected = new Set([...checksummedPaths(bundle), CHECKSUMS]);
  for (const [path, kind] of entries) {
    if (kind !== 'file') yield `${path} is ${kind === 'empty folder' ? 'an' : 'a'} ${kind}`;
    else if (!expected.has(path)) yield `${path} is not listed in the manifest`;
  }
  for (const path of expected) if (!entries.has(path)) yield `${path} is missing`;
}

function* checkDigests(bundle: BundleReader): Iterable<string> {
  for (const { path, sha256: digest } of bundle.manifest.artifacts)
    if (sha256(bundle.bytes(path)) !== digest) yield `${path} does not have the digest in the manifest`;
  if (!bundle.bytes(CHECKSUMS).equals(checksumsOf(bundle.files(checksummedPaths(bundle)))))
    yield `${CHECKSUMS} does not match the files`;
}

function runCheck(check: () => Iterable<string>): string[] {
  const problems: string[] = [];
  try {
    for (const problem of check()) if (problems.push(problem) === MAX_PROBLEMS) break;
  } catch (error) {
    problems.push(...messageOf(error).split('\n'));
  }
  return problems;
}

/** Verifies a bundle offline: it reads nothing but `folder`. */
export function verifyBundle<Manifest extends BaseManifest, Details>(
  kind: BundleKind<Manifest, Details>,
  folder: Folder,
  { publicKey, requireCleanSource, requirePass }: VerifyOptions = {},
): Verification<Details> {
  const invalid = (checks: Verification['checks']) =>
    ({ format: 1, valid: false, checks }) as Verification<Details>;
  let bundle: BundleReader<Manifest>;
  try {
    bundle = new BundleReader(folder, kind.manifestPath, kind.manifestSchema);
  } catch (error) {
    // Every check reads the manifest, and would only repeat what is wrong with it.
    return invalid([{ name: 'manifest', problems: messageOf(error).split('\n') }]);
  }

  const checksByName: Record<string, BundleCheck<Manifest>> = {
    manifest: kind.checkManifest,
    files: checkFiles,
    digests: checkDigests,
    [publicKey ? 'signature' : 'attestation']: () =>
      checkSignature(bundle, () => kind.claimOf(bundle), publicKey),
    ...kind.contentChecks,
    ...(requireCleanSource && { 'clean-source': kind.checkCleanSource }),
    ...(requirePass && { verdict: kind.checkPass }),
  };
  const checks = Object.entries(checksByName).map(([name, check]) => ({
    name,
    problems: runCheck(() => check(bundle)),
  }));
  if (checks.some(({ problems }) => problems.length > 0)) return invalid(checks);

  const keyId = bundle.manifest.signed_by ?? undefined;
  const signature = !keyId ? 'none' : publicKey ? 'valid' : 'unchecked';
  const details = kind.describe(bundle);
  const caveats = [...details.caveats, SIGNATURE_CAVEATS[signature]];
  return { format: 1, valid: true, checks, signature, keyId, ...details, caveats };
}

/** Each problem, after the name of the check that found it. */
export function verificationProblems({ checks }: Pick<Verification, 'checks'>): string[] {
  return checks.flatMap(({ name, problems }) => problems.map((problem) => `${name}: ${problem}`));
}
