// The earlier names, until the audit has moved to the new ones.
import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { refuseTooLargeForHeap, tooMuchJson } from '../util/files/index.ts';
import { exceededLimit, messageOf, parseJson, sha256, validate } from '../util/index.ts';
import { type Claim, envelopeOf, isSignedBy, signedEnvelope, statementOf } from './attestation.ts';
import { isSameJson } from './bundle-reader.ts';
import { assertEmptyFolder, type Folder, folderInMemory, folderOnDisk } from './folder.ts';
import { keyIdOf, readOrCreateKey } from './keys.ts';
import {
  baseManifestSchema,
  CHECKSUMS,
  checksumsOf,
  ENVELOPE,
  type Files,
  type BaseManifest as Listing,
  listArtifacts,
  schemaVersion,
} from './manifest.ts';
import type { Verification } from './verify.ts';

export const isSame = isSameJson;
export const checkEmpty = assertEmptyFolder;
export const inMemory = folderInMemory;
export const onDisk = folderOnDisk;
export const ownKey = readOrCreateKey;
export const listingSchema = baseManifestSchema;
export const formatId = schemaVersion;
export const artifactsOf = listArtifacts;
export function seal(files: Files, claim: Claim, key: KeyObject | undefined): Files {
  if (key) files.set(ENVELOPE, signedEnvelope(files, claim, key));
  return files.set(CHECKSUMS, checksumsOf(files));
}
/** A bundle of any kind. Reads each file once, so that every check judges the same bytes. Whatever cannot be read throws. */
export abstract class SealedFolder {
  abstract readonly manifestPath: string;
  abstract readonly manifest: Listing;
  /** What its signed statement must say. */
  abstract readonly claim: Claim;
  private readonly bytesByPath = new Map<string, Buffer>();
  private readonly documents = new Map<unknown, unknown>();

  constructor(readonly folder: Folder) {}

  bytes(path: string): Buffer {
    if (this.folder.entries.get(path) !== 'file') throw new Error(`${path} is missing`);
    const bytes = this.bytesByPath.get(path) ?? this.folder.read(path);
    this.bytesByPath.set(path, bytes);
    return bytes;
  }

  text(path: string): string {
    refuseTooLargeForHeap(path, this.bytes(path));
    return this.bytes(path).toString();
  }

  files(paths: string[]): Files {
    return new Map(paths.map((path) => [path, this.bytes(path)]));
  }

  json<Value>(path: string, schema: z.ZodType<Value>): Value {
    const text = this.text(path);
    const tooMuch = tooMuchJson(text);
    if (tooMuch) throw new Error(`${path}: ${tooMuch}`);
    const parsed = parseJson(text);
    if (!parsed.ok) throw new Error(`${path} is not JSON`);
    const excess = exceededLimit(parsed.value, { characters: Number.POSITIVE_INFINITY, depth: 100 });
    if (excess) throw new Error(`${path} is ${excess}`);
    return validate(schema, parsed.value, { locate: () => path });
  }

  get artifactPaths(): string[] {
    return this.manifest.artifacts.map(({ path }) => path);
  }

  protected once<Value>(path: string, schema: z.ZodType<Value>): Value {
    if (!this.documents.has(path)) this.documents.set(path, this.json(path, schema));
    return this.documents.get(path) as Value;
  }
}
function summedPaths(bundle: SealedFolder): string[] {
  return [...bundle.artifactPaths, bundle.manifestPath, ...(bundle.manifest.signed_by ? [ENVELOPE] : [])];
}

function* checkFiles(bundle: SealedFolder): Iterable<string> {
  const { entries } = bundle.folder;
  for (const [path, kind] of entries)
    if (kind !== 'file') yield `${path} is ${kind === 'empty folder' ? 'an' : 'a'} ${kind}`;
  const expected = new Set([...summedPaths(bundle), CHECKSUMS]);
  for (const [path, kind] of entries)
    if (kind === 'file' && !expected.has(path)) yield `${path} is not listed in the manifest`;
  for (const path of expected) if (!entries.has(path)) yield `${path} is missing`;
}

function* checkDigests(bundle: SealedFolder): Iterable<string> {
  for (const { path, sha256: digest } of bundle.manifest.artifacts)
    if (sha256(bundle.bytes(path)) !== digest) yield `${path} does not have the digest in the manifest`;
  if (!bundle.bytes(CHECKSUMS).equals(checksumsOf(bundle.files(summedPaths(bundle)))))
    yield `${CHECKSUMS} does not match the files`;
}

const envelopeSchema = z.object({
  payload: z.string(),
  signatures: z.tuple([z.object({ sig: z.string() })]),
});

/** The envelope is made again and compared byte for byte, so that no part of it is left to chance. */
function* checkSignature(bundle: SealedFolder, publicKey: KeyObject | undefined): Iterable<string> {
  const { manifest } = bundle;
  if (manifest.signed_by === null) {
    if (publicKey) yield 'a key was given, but the bundle is not signed';
    return;
  }
  const { payload, signatures } = bundle.json(ENVELOPE, envelopeSchema);
  const [signed, signature] = [Buffer.from(payload, 'base64'), Buffer.from(signatures[0].sig, 'base64')];
  const statement = statementOf(bundle.files([...bundle.artifactPaths, bundle.manifestPath]), bundle.claim);
  if (!statement.equals(signed)) yield 'the signed statement is not about these files';
  if (!bundle.bytes(ENVELOPE).equals(envelopeOf(signed, manifest.signed_by, signature)))
    yield `${ENVELOPE} is not as it was written`;
  if (publicKey && keyIdOf(publicKey) !== manifest.signed_by)
    yield `it is signed by the key ${manifest.signed_by.slice(0, 16)}, not by the one given`;
  else if (publicKey && !isSignedBy(publicKey, signed, signature)) yield 'the signature is not valid';
}

export function integrityChecks(
  publicKey: KeyObject | undefined,
): Record<string, (bundle: SealedFolder) => Iterable<string>> {
  return {
    files: checkFiles,
    digests: checkDigests,
    [publicKey ? 'signature' : 'attestation']: (bundle: SealedFolder) => checkSignature(bundle, publicKey),
  };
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
