import { posix } from 'node:path';

const HOME = /^(?:~[\w.-]*|\$\{?HOME\}?|\$env:USERPROFILE|%USERPROFILE%)(?=\/|$)/i;
const TEMPORARY = /^(?:\$\{?TMPDIR\}?|\$env:TE?MP|%TE?MP%)(?=\/|$)/i;
const DRIVE = /^\/?([a-z]):(?=\/|$)/i;

/** Home folders have one depth on most systems, so `~/..` can be resolved without knowing whose it is. */
const SOME_HOME = '/home/~';

/**
 * One spelling for a path, without asking a file system: forward slashes, no `.` or `..`, `~` for the home folder
 * and `/c:` for a drive. It stays relative only if `cwd` is.
 *
 * @example resolvePath('../b/./c.txt', '/work/a') === '/work/b/c.txt'
 */
export function resolvePath(path: string, cwd: string): string {
  const rooted = (text: string): string =>
    text
      .replace(HOME, SOME_HOME)
      .replace(TEMPORARY, '/tmp')
      .replace(DRIVE, (_all, drive: string) => `/${drive.toLowerCase()}:`);
  const given = rooted(
    path
      .trim()
      .replaceAll('\\', '/')
      .replace(/^file:\/\/(?:localhost)?/i, ''),
  );
  const resolved = posix.normalize(given.startsWith('/') ? given : `${rooted(cwd)}/${given}`);
  return resolved.replace(/(?<=.)\/$/, '').replace(/^\/home\/~(?=\/|$)/, '~');
}
