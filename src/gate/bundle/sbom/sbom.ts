import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { TomlError } from 'smol-toml';
import { ZodError } from 'zod';
import type { Files } from '../../../signing/index.ts';
import {
  lineAt,
  offsetOfMistake,
  pastedCause,
  refuseTooLargeForHeap,
  tooMuchJson,
  tooMuchToml,
} from '../../../util/files/index.ts';
import { distinct, MantletError, messageOf } from '../../../util/index.ts';
import type { Release } from '../schemas.ts';
import type { Lock, LockedPackage, ReadOptions } from './locked-package.ts';
import { readNpmLock } from './npm-lock.ts';
import { readUvLock } from './uv-lock.ts';

export const LOCK_FILES: Record<string, (text: string, options: ReadOptions) => Lock> = {
  'package-lock.json': readNpmLock,
  'npm-shrinkwrap.json': readNpmLock,
  'uv.lock': readUvLock,
};

export const GIT_SHA_PROPERTY = 'mantlet:git_sha';
const PROJECT = 'project';

/** It never quotes the file, which may hold a credential. */
function mistakeIn(text: string, cause: unknown): { line?: number; problem: string } {
  if (text.trim() === '') return { problem: 'it is empty' };
  const conflict = text.search(/^<{7} /m);
  if (conflict >= 0) return { line: lineAt(text, conflict), problem: 'it has a merge conflict' };
  const issue = cause instanceof ZodError ? cause.issues[0] : undefined;
  if (issue) return { problem: [issue.path.join('.'), issue.message].filter(Boolean).join(': ') };
  if (cause instanceof TomlError) {
    const written = text.split('\n')[cause.line - 1] ?? '';
    return { line: cause.line, problem: `${cause.message.split('\n')[0]}${pastedCause(written, 0)}` };
  }
  if (!(cause instanceof SyntaxError)) return { problem: messageOf(cause) };
  const offset = offsetOfMistake(text, cause.message);
  return { line: lineAt(text, offset), problem: `not valid JSON${pastedCause(text, offset)}` };
}

export function readLock(path: string, bytes: Buffer, options: ReadOptions = { withSources: true }): Lock {
  refuseTooLargeForHeap(path, bytes);
  const text = new TextDecoder().decode(bytes);
  try {
    const read = LOCK_FILES[basename(path)];
    if (!read) throw new Error('it is of no known kind');
    const excess = basename(path) === 'uv.lock' ? tooMuchToml(text) : tooMuchJson(text);
    if (excess) throw new Error(excess);
    return read(text, options);
  } catch (cause) {
    const { line, problem } = mistakeIn(text, cause);
    throw new MantletError(`${path}${line ? `:${line}` : ''}: cannot be read as a lock file (${problem}).`, {
      hint: 'Have npm or uv write it again.',
      cause,
    });
  }
}

/** A package that is locked in several places is one component, which ships if any of them does. */
export function mergeLocks(locks: Files, options?: ReadOptions): Lock {
  const all = [...locks].map(([path, bytes]) => readLock(path, bytes, options));
  const byPurl = new Map<string, LockedPackage>();
  for (const each of all.flatMap(({ packages }) => packages)) {
    const first = byPurl.get(each.purl) ?? each;
    byPurl.set(each.purl, {
      ...first,
      isDev: first.isDev && each.isDev,
      needs: distinct([...first.needs, ...each.needs]),
    });
  }
  return {
    packages: [...byPurl.values()].sort((a, b) => (a.purl < b.purl ? -1 : 1)),
    direct: distinct(all.flatMap(({ direct }) => direct)),
  };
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

/** CycloneDX 1.6, from the lock files alone. */
export function sbomOf(
  { release, locks, unreadLocks }: { release: Release; locks: Files; unreadLocks: string[] },
  mantletVersion: string,
): object {
  const { packages, direct } = mergeLocks(locks);
  const known = new Set(packages.map(({ purl }) => purl));
  const edges = (ref: string, needs: string[]) => ({
    ref,
    dependsOn: needs.filter((each) => known.has(each) && each !== ref),
  });
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    serialNumber: `urn:uuid:${randomUUID()}`,
    version: 1,
    metadata: {
      timestamp: release.generated_at,
      tools: { components: [{ type: 'application', name: 'mantlet', version: mantletVersion }] },
      component: { type: 'application', 'bom-ref': PROJECT, name: release.name, version: release.version },
      properties: [
        ...(release.git_sha ? [{ name: GIT_SHA_PROPERTY, value: release.git_sha }] : []),
        ...unreadLocks.map((value) => ({ name: 'mantlet:unread_lock_file', value })),
      ],
    },
    components: packages.map(componentOf),
    dependencies: [edges(PROJECT, direct), ...packages.map(({ purl, needs }) => edges(purl, needs))],
    // Or a reader would take a package that is missing here for one that the project does not use.
    compositions:
      unreadLocks.length > 0 || locks.size === 0
        ? [{ aggregate: 'incomplete', assemblies: [PROJECT] }]
        : undefined,
  };
}
