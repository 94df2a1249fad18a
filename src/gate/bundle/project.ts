import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { type Files, isPlainPath } from '../../signing/index.ts';
import { git, readText, SIZE_LIMITS, sourceOf, tooMuchJson, tooMuchToml } from '../../util/files/index.ts';
import { distinct } from '../../util/index.ts';
import { hideUnmistakableSecrets } from '../../util/secrets/index.ts';
import { explicitVersion, RELEASE_MANIFEST, type Release } from './schemas.ts';
import { hidePathsInLock } from './local-paths.ts';
import { LOCK_FILES, readLock } from './sbom/sbom.ts';

/** The project under test, which is the working folder. */
export interface Project {
  release: Release;
  /** By their paths in the project. */
  locks: Files;
  /** The lock files that the SBOM does not cover. */
  unreadLocks: string[];
  warnings: string[];
}

const OTHER_LOCK_FILES = [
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

async function identityOf(folder: string): Promise<z.output<typeof identitySchema>> {
  const read = (file: string, parse: (text: string) => unknown) =>
    readText(join(folder, file), SIZE_LIMITS.projectFile)
      .then((text) => identitySchema.parse(parse(text)))
      .catch(() => undefined);
  const found = [
    await read('package.json', (text) => (tooMuchJson(text) ? {} : JSON.parse(text))),
    await read('pyproject.toml', (text) => (tooMuchToml(text) ? {} : parseToml(text).project)),
  ];
  return found.find((each) => each?.version) ?? found.find(Boolean) ?? {};
}

/** Those in the folder itself, and any below it that git tracks, but for the copies in an earlier bundle. */
async function lockPaths(folder: string): Promise<string[]> {
  const tracked = (await git(folder, 'ls-files', '-z'))?.split('\0') ?? [];
  const names = [...Object.keys(LOCK_FILES), ...OTHER_LOCK_FILES];
  const isInBundle = (path: string): boolean => {
    const [, root] = /^(.*\/)locks\//.exec(path) ?? [];
    return root !== undefined && existsSync(join(folder, root, RELEASE_MANIFEST));
  };
  const paths = distinct([...names, ...tracked.filter((path) => names.includes(basename(path)))]);
  return paths.filter((path) => existsSync(join(folder, path)) && !isInBundle(path)).sort();
}

/** The file's own bytes, unless an address in it holds a credential, or a path leads out of the project. */
async function snapshotOf(folder: string, path: string): Promise<{ bytes: Buffer; isRedacted: boolean }> {
  const file = join(folder, path);
  const text = await readText(file, SIZE_LIMITS.lockFile);
  const hidden = hideUnmistakableSecrets(hidePathsInLock(path, text));
  const bytes = await readFile(file);
  const isAsRead = hidden === text && bytes.toString().replace(/^\ufeff/, '') === text;
  return { bytes: isAsRead ? bytes : Buffer.from(hidden), isRedacted: hidden !== text };
}

/** One in a subfolder may be a fixture of the project's tests. */
function isReadable(path: string, bytes: Buffer): boolean {
  try {
    return readLock(path, bytes) !== undefined;
  } catch {
    return false;
  }
}

/** `outputs` are folders that Mantlet writes, which do not make the tree dirty. */
export async function readProject(
  folder: string,
  { version, outputs }: { version?: string; outputs: string[] },
): Promise<Project> {
  const [source, identity, paths] = await Promise.all([
    sourceOf(folder, outputs),
    identityOf(folder),
    lockPaths(folder),
  ]);
  const warnings = source
    ? []
    : ['The working folder is not a git repository with a commit, so the bundle names none.'];
  const locks: Files = new Map();
  for (const path of paths) {
    if (!Object.hasOwn(LOCK_FILES, basename(path)) || !isPlainPath(path)) {
      warnings.push(`The SBOM does not cover ${path}. It reads the lock files of npm and uv.`);
      continue;
    }
    const { bytes, isRedacted } = await snapshotOf(folder, path);
    if (path.includes('/') && !isReadable(path, bytes)) {
      warnings.push(`The SBOM does not cover ${path}, which cannot be read as a lock file.`);
      continue;
    }
    if (isRedacted)
      warnings.push(`${path} holds a credential or a local path, which its copy in the bundle does not.`);
    locks.set(path, bytes);
  }
  if (paths.length === 0) warnings.push('The working folder has no lock file, so the SBOM lists no package.');
  const release = {
    name: identity.name ?? basename(resolve(folder)),
    version: version ?? identity.version ?? `0.0.0${source ? `+${source.gitSha.slice(0, 12)}` : ''}`,
    git_sha: source?.gitSha ?? null,
    source_dirty: source?.isDirty ?? true,
    generated_at: new Date().toISOString(),
  };
  return { release, locks, unreadLocks: paths.filter((path) => !locks.has(path)), warnings };
}
