import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, parse, sep } from 'node:path';

/** Linux refuses to open a path with more links than this. */
const MAX_LINKS = 40;
const SEPARATOR = sep === '/' ? '/' : /[\\/]/;
/** These lead to the files of whichever process follows them, and the tool is another process. */
const PER_PROCESS = /^\/(?:dev\/(?:std(?:in|out|err)|fd)|proc\/(?:thread-)?self)$/;

/** Returns undefined if the path does not exist or cannot be read. */
function entryAt(path: string): { target?: string } | undefined {
  try {
    const stats = PER_PROCESS.test(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    return stats && (stats.isSymbolicLink() ? { target: readlinkSync(path) } : {});
  } catch {
    return undefined;
  }
}

/** Splits a path into its names, last first. */
function namesIn(path: string): string[] {
  const names = path.slice(parse(path).root.length).split(SEPARATOR);
  return names.filter((name) => name !== '' && name !== '.').reverse();
}

/**
 * Resolves the links in an absolute path, for `createGuard({ realPath })`. Unlike `fs.realpathSync` it never throws: what does not
 * exist is kept as written, and a dangling link leads to where a write would land. After a link, `..` is the folder
 * above the link's target.
 */
export function realPath(path: string): string {
  // The guard writes a drive as `/c:`.
  const given = sep === '/' ? path : path.replace(/^\/(?=[a-z]:)/i, '');
  if (!isAbsolute(given)) return path;
  const remaining = namesIn(given);
  const missing: string[] = [];
  let existing = parse(given).root;
  let links = 0;

  for (let name = remaining.pop(); name !== undefined; name = remaining.pop()) {
    if (name === '..') {
      if (missing.pop() === undefined) existing = dirname(existing);
      continue;
    }
    const entry = missing.length > 0 ? undefined : entryAt(join(existing, name));
    if (!entry) missing.push(name);
    else if (entry.target === undefined) existing = join(existing, name);
    else if (++links > MAX_LINKS) return path;
    else {
      remaining.push(...namesIn(entry.target));
      if (isAbsolute(entry.target)) existing = parse(entry.target).root;
    }
  }
  return join(existing, missing.join(sep));
}
