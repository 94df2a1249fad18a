import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { TomlError } from 'smol-toml';
import { ZodError } from 'zod';
import mantlet from '../../../../package.json' with { type: 'json' };
import type { Files } from '../../../signing/index.ts';
import {
  assertFitsInHeap,
  jsonErrorOffset,
  jsonSizeProblem,
  lineAt,
  pasteArtifactHint,
  tomlSizeProblem,
} from '../../../util/files/index.ts';
import { distinct, groupBy, MantletError, messageOf } from '../../../util/index.ts';
import type { Release } from '../schemas.ts';
import { readNpmLock } from './npm-lock.ts';
import type { LockedPackage, LockFile } from './package-source.ts';
import { readUvLock } from './uv-lock.ts';

export const LOCK_READERS: Record<string, (text: string, withSources: boolean) => LockFile> = {
  'package-lock.json': readNpmLock,
  'npm-shrinkwrap.json': readNpmLock,
  'uv.lock': readUvLock,
};

export const GIT_SHA_PROPERTY = 'mantlet:git_sha';
const PROJECT = 'project';

/** Never quotes the file, which may hold a credential. */
function describeError(text: string, cause: unknown): { line?: number; problem: string } {
  if (text.trim() === '') return { problem: 'it is empty' };
  const conflict = text.search(/^<{7} /m);
  if (conflict >= 0) return { line: lineAt(text, conflict), problem: 'it has a merge conflict' };
  const issue = cause instanceof ZodError ? cause.issues[0] : undefined;
  if (issue) return { problem: [issue.path.join('.'), issue.message].filter(Boolean).join(': ') };
  if (cause instanceof TomlError) {
    const written = text.split('\n')[cause.line - 1] ?? '';
    return { line: cause.line, problem: `${cause.message.split('\n')[0]}${pasteArtifactHint(written, 0)}` };
  }
  if (!(cause instanceof SyntaxError)) return { problem: messageOf(cause) };
  const offset = jsonErrorOffset(text, cause.message);
  return { line: lineAt(text, offset), problem: `not valid JSON${pasteArtifactHint(text, offset)}` };
}

/** Without sources, this gives the purls of bundle format 1, which treated every package as the registry's. */
export function readLock(path: string, bytes: Buffer, withSources = true): LockFile {
  assertFitsInHeap(path, bytes);
  const text = new TextDecoder().decode(bytes);
  try {
    const read = LOCK_READERS[basename(path)];
    if (!read) throw new Error('its kind is not supported');
    const excess = basename(path) === 'uv.lock' ? tomlSizeProblem(text) : jsonSizeProblem(text);
    if (excess) throw new Error(excess);
    return read(text, withSources);
  } catch (cause) {
    const { line, problem } = describeError(text, cause);
    throw new MantletError(`${path}${line ? `:${line}` : ''}: cannot be read as a lock file (${problem}).`, {
      hint: 'Regenerate it with npm or uv.',
      cause,
    });
  }
}

/** A package that is locked in several places is one component, which ships if any of them does. */
export function mergeLocks(files: Files, withSources = true): LockFile {
  const locks = [...files].map(([path, bytes]) => readLock(path, bytes, withSources));
  const all = locks.flatMap(({ packages }) => packages);
  const packages = [...groupBy(all, ({ purl }) => purl).values()].map((copies) => ({
    ...copies[0],
    isDev: copies.every(({ isDev }) => isDev),
    dependencies: distinct(copies.flatMap(({ dependencies }) => dependencies)),
  }));
  packages.sort((a, b) => (a.purl < b.purl ? -1 : 1));
  return { packages, direct: distinct(locks.flatMap(({ direct }) => direct)) };
}

function componentOf({ purl, name, version, license, registry, hashes, isDev }: LockedPackage): object {
  return {
    type: 'library',
    'bom-ref': purl,
    name,
    version,
    purl,
    scope: isDev ? 'excluded' : 'required',
    hashes: hashes.length > 0 ? hashes : undefined,
    externalReferences: registry ? [{ type: 'distribution', url: registry }] : undefined,
    // A lock file's licence is whatever the package's author wrote, so it is not claimed to be an SPDX id.
    licenses: license ? [{ license: { name: license } }] : undefined,
  };
}

/** An SBOM in CycloneDX 1.6, from the lock files alone. `unreadLocks` names those that it does not cover. */
export function sbomOf(release: Release, locks: Files, unreadLocks: string[]): object {
  const { packages, direct } = mergeLocks(locks);
  const known = new Set(packages.map(({ purl }) => purl));
  const edges = (ref: string, purls: string[]) => ({
    ref,
    dependsOn: purls.filter((purl) => known.has(purl) && purl !== ref),
  });
  const isIncomplete = unreadLocks.length > 0 || locks.size === 0;
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    serialNumber: `urn:uuid:${randomUUID()}`,
    version: 1,
    metadata: {
      timestamp: release.generated_at,
      tools: { components: [{ type: 'application', name: 'mantlet', version: mantlet.version }] },
      component: { type: 'application', 'bom-ref': PROJECT, name: release.name, version: release.version },
      properties: [
        ...(release.git_sha ? [{ name: GIT_SHA_PROPERTY, value: release.git_sha }] : []),
        ...unreadLocks.map((value) => ({ name: 'mantlet:unread_lock_file', value })),
      ],
    },
    components: packages.map(componentOf),
    dependencies: [edges(PROJECT, direct), ...packages.map((pkg) => edges(pkg.purl, pkg.dependencies))],
    // Without this, a reader would assume that the project uses no package that is missing here.
    compositions: isIncomplete ? [{ aggregate: 'incomplete', assemblies: [PROJECT] }] : undefined,
  };
}
