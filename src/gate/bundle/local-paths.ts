import { posix } from 'node:path';
import { mapStrings } from '../../util/index.ts';

// A local path reveals a user's name and how their disk is laid out. Only its last name goes into a bundle.

const FOLDER = '[folder]';

const WORD = String.raw`[\p{L}\p{M}\p{N}_.@+~%$&'-]{1,255}`;
/** An escaped separator, as in JSON or a regular expression, counts too. */
const SEPARATOR = String.raw`[\\/]{1,4}`;
/** A folder's name may have spaces, as in `Program Files (x86)`. */
const FOLDER_NAME = String.raw`${WORD}(?: (?:[\p{Lu}\p{N}-](?:${WORD})?|\(${WORD}\)|[a-z]{3,40}(?=[\\/]${WORD}[\\/.]))){0,4}`;
/** Text that may run straight into a path: a writing system with no spaces, `-I`, `<`, `...`, an escaped line break, `://file`. */
const JOINED = String.raw`(?<=\p{Lo}|(?<!\S)-[A-Za-z]|<|\.{3}|\\[nrt]|:\/\/file\/?)`;
const COMMON_ROOTS = 'home|Users|root|tmp|var|opt|srv|mnt|media|etc|usr|private|Volumes|workspaces?';
const START = [
  String.raw`(?<=:\/\/)\/{1,2}`, // file:///home, but not https://host
  String.raw`(?<=file:\/\/)`,
  String.raw`(?<![\p{L}\p{N}_./\\<~-])(?:[A-Za-z]:${SEPARATOR}|~[\w-]{0,32}[\\/]|(?:\.\.[\\/]){1,40}|\\{2,4}(?=\w)|\\?\/)`,
  String.raw`${JOINED}(?:\/(?=(?:${COMMON_ROOTS})\/)|[A-Z]:${SEPARATOR})`,
  String.raw`(?:\$HOME|\$\{HOME\}|%USERPROFILE%)${SEPARATOR}`,
].join('|');
const PATH = new RegExp(`(?:${START})(?:${FOLDER_NAME}${SEPARATOR}){1,100}(?:${WORD})?`, 'gu');

/** The last name of a home folder is the user's name. */
function lastNameOf(path: string): string {
  const names = path.split(/[\\/]+/);
  return /^(?:home|users)$/i.test(names.at(-2) ?? '') ? '' : (names.at(-1) ?? '');
}

/** `/home/ana/private/notes.txt` becomes `[folder]/notes.txt`. */
export function hidePaths(text: string): string {
  return text.replace(PATH, (path) => `${FOLDER}/${lastNameOf(path)}`);
}

export const hideAllPaths = <Value>(json: Value): Value => mapStrings(json, hidePaths);

/** A whole string of JSON or TOML that is a path, with the prefix that npm or uv may give it. */
const QUOTED_PATH =
  /(?<=(?<!\\)(["']))((?:git\+)?file:|link:)?((?:[\\/]|~[\\/]|\.\.[\\/]|[A-Za-z]:[\\/])(?:(?!\1).){0,4096})(?=\1)/g;

/**
 * Hides each path of a lock file that leads out of the project. npm writes those as `../../home/ana/lib` too. Each
 * folder gets a number of its own, so that the file's entries stay distinct and still refer to each other.
 */
export function hidePathsInLock(lockPath: string, text: string): string {
  const numbers = new Map<string, number>();
  return text.replace(QUOTED_PATH, (whole, _quote, prefix = '', written: string) => {
    const path = written.replace(/\\+/g, '/');
    const isInProject = path.startsWith('..') && !posix.join(posix.dirname(lockPath), path).startsWith('..');
    // A git address's ref, and the packages inside a linked folder, reveal nothing about this machine.
    const [, location = '', rest = ''] = /^(.*?)\/?((?:\/node_modules\/|[?#]).*)?$/.exec(path) ?? [];
    const name = lastNameOf(location);
    const folder = location.slice(0, location.length - name.length);
    if (isInProject || /^[./]*$/.test(folder)) return whole;
    numbers.set(folder, numbers.get(folder) ?? numbers.size + 1);
    return `${prefix}[folder-${numbers.get(folder)}]${name && `/${name}`}${rest}`;
  });
}
