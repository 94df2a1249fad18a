import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { type Files, isPlainPath } from '../../signing/index.ts';
import {
  jsonSizeProblem,
  readGitState,
  readText,
  runGit,
  SIZE_LIMITS,
  tomlSizeProblem,
} from '../../util/files/index.ts';
import { distinct } from '../../util/index.ts';
import { hideCertainSecrets } from '../../util/secrets/index.ts';
import { hidePathsInLock } from './local-paths.ts';
import { LOCK_READERS, readLock } from './sbom/sbom.ts';
import { explicitVersion, RELEASE_MANIFEST, type Release } from './schemas.ts';

// Reads the project under test, which is the working folder.

const UNSUPPORTED_LOCK_FILES = [
  'pnpm-lock.yaml',
  'yarn.lock',
  'bun.lock',
  'poetry.lock',
  'Pipfile.lock',
  'Cargo.lock',
  'go.sum',
];

const identitySchema = z.object({
  name: z.string().optional().catch(undefined),
  version: explicitVersion.optional().catch(undefined),
});

async function readIdentity(): Promise<z.output<typeof identitySchema>> {
  const read = (file: string, parse: (text: string) => unknown) =>
    readText(file, SIZE_LIMITS.projectFile)
      .then((text) => identitySchema.parse(parse(text)))
      .catch(() => undefined);
  const found = [
    await read('package.json', (text) => (jsonSizeProblem(text) ? {} : JSON.parse(text))),
    await read('pyproject.toml', (text) => (tomlSizeProblem(text) ? {} : parseToml(text).project)),
  ];
  return found.find((identity) => identity?.version) ?? found.find(Boolean) ?? {};
}

/** The lock files in the folder, and those below it that git tracks, except for the copies in an earlier bundle. */
async function lockPaths(): Promise<string[]> {
  const tracked = (await runGit('.', 'ls-files', '-z'))?.split('\0') ?? [];
  const names = [...Object.keys(LOCK_READERS), ...UNSUPPORTED_LOCK_FILES];
  const isInBundle = (path: string): boolean => {
    const [, root] = /^(.*\/)locks\//.exec(path) ?? [];
    return root !== undefined && existsSync(join(root, RELEASE_MANIFEST));
  };
  const paths = distinct([...names, ...tracked.filter((path) => names.includes(basename(path)))]);
  return paths.filter((path) => existsSync(path) && !isInBundle(path)).sort();
}

/** Returns the file's own bytes, unless it has a credential in an address, or a path that leads out of the project. */
async function readRedacted(path: string): Promise<{ bytes: Buffer; isRedacted: boolean }> {
  const text = await readText(path, SIZE_LIMITS.lockFile);
  const hidden = hideCertainSecrets(hidePathsInLock(path, text));
  const bytes = await readFile(path);
  const isUnchanged = hidden === text && bytes.toString().replace(/^\ufeff/, '') === text;
  return { bytes: isUnchanged ? bytes : Buffer.from(hidden), isRedacted: hidden !== text };
}

function isReadable(path: string, bytes: Buffer): boolean {
  try {
    return readLock(path, bytes) !== undefined;
  } catch {
    return false;
  }
}

/** `outputs` are folders that Mantlet writes, which do not make the tree dirty. */
export async function readProject(outputs: string[], version?: string) {
  const source = await readGitState('.', outputs);
  const identity = await readIdentity();
  const paths = await lockPaths();
  const warnings: string[] = [];
  if (!source) warnings.push('The working folder has no git commit, so the bundle names none.');
  const locks: Files = new Map();
  for (const path of paths) {
    if (!Object.hasOwn(LOCK_READERS, basename(path)) || !isPlainPath(path)) {
      warnings.push(`The SBOM does not cover ${path}. It reads the lock files of npm and uv.`);
      continue;
    }
    const { bytes, isRedacted } = await readRedacted(path);
    // An unreadable lock file in a subfolder may be a fixture of the project's tests, so it is not an error.
    if (path.includes('/') && !isReadable(path, bytes)) {
      warnings.push(`The SBOM does not cover ${path}, which cannot be read as a lock file.`);
      continue;
    }
    if (isRedacted)
      warnings.push(`${path} holds a credential or a local path, which is hidden in the bundle's copy.`);
    locks.set(path, bytes);
  }
  if (paths.length === 0) warnings.push('The working folder has no lock file, so the SBOM lists no package.');
  const release: Release = {
    name: identity.name ?? basename(resolve()),
    version: version ?? identity.version ?? `0.0.0${source ? `+${source.gitSha.slice(0, 12)}` : ''}`,
    git_sha: source?.gitSha ?? null,
    source_dirty: source?.isDirty ?? true,
    generated_at: new Date().toISOString(),
  };
  return { release, locks, unreadLocks: paths.filter((path) => !locks.has(path)), warnings };
}
