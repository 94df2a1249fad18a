import { posix } from 'node:path';

/** Follows the symbolic links in an absolute path, as far as the path exists. */
export type RealPath = (path: string) => string;

const HOME = /^(?:~[\w.-]*|\$\{?HOME\}?|\$env:USERPROFILE|%USERPROFILE%)(?=\/|$)/i;
const TEMPORARY = /^(?:\$\{?TMPDIR\}?|\$env:TE?MP|%TE?MP%)(?=\/|$)/i;
const DRIVE = /^\/?([a-z]):(?=\/|$)/i;
const RESOLVED = /^(?:\/[\w@+-][\w.@+-]*)+$/;

/** Most home folders are two levels deep, so `~/..` can be resolved without knowing the user. */
const PLACEHOLDER_HOME = '/home/~';

/**
 * Normalizes a path to use forward slashes, no `.` or `..`, `~` for the home folder
 * and `/c:` for a drive. It stays relative only if `cwd` is.
 *
 * @example resolvePath('../b/./c.txt', '/srv/a') === '/srv/b/c.txt'
 */
export function resolvePath(path: string, cwd: string, realPath?: RealPath): string {
  if (RESOLVED.test(path)) return path;
  const rooted = (text: string): string =>
    text
      .replace(HOME, PLACEHOLDER_HOME)
      .replace(TEMPORARY, '/tmp')
      .replace(DRIVE, (_all, drive: string) => `/${drive.toLowerCase()}:`);
  const slashed = path.trim().replaceAll('\\', '/');
  const given = rooted(slashed.replace(/^file:\/\/(?:localhost)?/i, ''));
  const joined = given.startsWith('/') ? given : `${rooted(cwd)}/${given}`;
  // After a symbolic link, `..` leads up from where the link points, which the text alone does not show.
  const needsRealPath =
    realPath &&
    joined.startsWith('/') &&
    /(?:^|\/)(?!\.\.?\/)[^/]+\/\.\.(?:\/|$)/.test(given) &&
    !joined.startsWith(PLACEHOLDER_HOME);
  const resolved = posix.normalize(needsRealPath ? realPath(joined) : joined);
  return resolved.replace(/(?<=.)\/$/, '').replace(/^\/home\/~(?=\/|$)/, '~');
}
