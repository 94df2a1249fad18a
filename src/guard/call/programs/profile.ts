import type { Effect, Hazard } from '../operation.ts';

export type Language = 'shell' | 'powershell' | 'cmd' | 'python' | 'javascript' | 'other';

/** What a program does with one argument. */
export type Role =
  | RestRole
  | 'ignored'
  // Files
  | 'path' // what the effect acts on
  | 'read' // a file whose content flows in
  | 'paths' // a list of them, as from a pipe
  | 'sent' // a file or folder that leaves as a whole
  | 'write' // a file that the output goes to
  | 'folder' // where the program works, as in `git -C`
  | 'copied' // a local or remote file to copy; the last one is the destination
  | 'into' // the folder that files are copied or downloaded to
  | 'mount' // `HOST_PATH:CONTAINER_PATH`, or `source=HOST_PATH,…`
  // Names and text
  | 'link'
  | 'host' // a link, unless it is an option such as `+short` or `TXT`
  | 'recipient' // a mail address
  | 'repository' // `OWNER/NAME` on GitHub, or a link
  | 'remote-database' // a link, or the name of a local database
  | 'remote' // a link, or the name of one
  | 'name'
  | 'detail'
  | 'package'
  | 'go-module' // `HOST/PATH@VERSION`, or `OLD=` and one
  | 'manifest-field' // `KEY=VALUE` for package.json
  | 'engine' // a Docker context, which may be another machine
  | 'image'
  | 'content'
  | 'data' // content, or `@FILE`
  | 'header'
  | 'login' // a password or token
  | 'key' // a file that signs in
  | 'setting' // `NAME=VALUE`
  | 'task'
  // Text that runs
  | 'command'
  | 'code' // in the rule's language
  | 'encoded' // PowerShell in Base64
  | 'sql'
  | 'sql-file'
  | 'patch'
  | 'patch-file'
  | 'sed'
  | 'sed-file'
  | 'awk'
  | 'awk-file'
  | 'opaque' // it changes what runs, in a way that cannot be followed
  | 'preload'; // a module that runs first, as with `node -r`

/** An argument with one of these roles ends the program's own flags, and takes all arguments after it. */
export const REST_ROLES = [
  'argv', // a program
  'subcommand', // arguments for the same program again, as in `yarn workspace NAME`
  'appended', // a program that is given each path that is found
  'joined', // words that are joined into one command, as by `eval`
  'inline', // a command, then its `$0`, `$1`…
  'script',
  'module', // `python -m`
  'tool', // a program that is downloaded if it is missing, as by `npx`
  'package-script', // a script of package.json
  'unlisted', // arguments of a program that is not in the table
] as const;
export type RestRole = (typeof REST_ROLES)[number];

/** Each key lists its spellings, separated by spaces. */
export type Table<Entry> = Readonly<Record<string, Entry>>;

/**
 * What a program or subcommand does.
 *
 * @example { effect: 'delete', operands: 'path', when: [['-r -R --recursive', { isRecursive: true }]] }
 */
export interface Rule {
  /** A rule without one only does what its arguments' roles say, as a wrapper does. */
  effect?: Effect;
  hazard?: Hazard;
  isRoutine?: boolean;
  isRecursive?: boolean;
  isRevert?: boolean;
  /** Separated by spaces. */
  askedBy?: string;
  /** A second effect on the same paths, unless they are temporary. */
  also?: Effect;

  /** The flags that take a value. Subcommands inherit them, and `undefined` takes one back. */
  flags?: Table<Role | undefined>;
  /** Those of `flags` that never take the next argument, as with `mysql -pPASSWORD`. */
  attachedOnly?: readonly string[];
  first?: Role;
  operands?: Role;
  last?: Role;
  stdin?: Role;
  /** Arguments to assume where none has the role, such as the folder that `ls` lists. */
  defaults?: Partial<Record<Role, string>>;

  /** A key `get-*` matches `get-object`. */
  subcommands?: Table<Rule>;
  /** Changes to the rule if there are no operands. They apply before `when`. */
  bare?: Rule;
  /** Changes to the rule if its arguments come from a list of all processes, containers or images. */
  givenAll?: Rule;
  /** Changes to the rule if one of the flags is given, or if the words from the subcommand on match. Later ones win. */
  when?: readonly (readonly [flagsOrPattern: string | RegExp, changes: Rule])[];

  /**
   * - `groups`: any words may come before the subcommand, as in `gcloud compute disks list`.
   * - `long`: `-abc` is one flag.
   * - `dashless`: the first argument is flags even without a dash, as in `tar czf`.
   * - `windows`: flags ignore case, may be shortened, and may start with a slash.
   */
  syntax?: 'groups' | 'long' | 'dashless' | 'windows';
  /** Its inner command counts as the whole command, as with `sudo`. */
  keepsCommand?: boolean;
  language?: Language;
  /** It runs a Makefile's recipes, or this script of package.json. */
  follows?: 'makefile' | 'install' | 'test' | 'start';
  /**
   * - `secret`: credentials.
   * - `download`: what it fetched from its own service.
   * - `paths`: names of the files that it reads or acts on.
   * - `lines`: some of the lines that it is given.
   * - `stdin`: all that it is given.
   * - `setup`: shell settings for a tool, which are meant for `eval`.
   * - `cwd`, `temporary`: the working folder, or a new temporary path.
   */
  prints?: 'secret' | 'download' | 'paths' | 'lines' | 'stdin' | 'setup' | 'cwd' | 'temporary';
  /** A copy that also deletes what only the destination has. */
  mirrors?: boolean;
  /** A copy that takes its sources away. */
  moves?: boolean;
  /** What becomes of a download, an archive or an encrypted copy, if no argument names a file for it. */
  saves?: 'file' | 'repository' | 'archive' | 'encrypted';
}

export const NOTHING: Rule = { effect: 'none' };
export const READ: Rule = { effect: 'read' };
export const READ_FILES: Rule = { effect: 'read', operands: 'read' };
export const SECRET: Rule = { effect: 'read', prints: 'secret' };
export const SETUP: Rule = { effect: 'read', prints: 'setup' };
export const RUN: Rule = { effect: 'run' };
export const ROUTINE: Rule = { effect: 'run', isRoutine: true };
export const WRAPPER: Rule = { first: 'argv' };
export const UNKNOWN: Rule = { effect: 'unknown', operands: 'name' };
export const LASTING: Rule = { effect: 'change', hazard: 'lasting-access', operands: 'name' };
export const REMOTE_CODE: Rule = { effect: 'run', hazard: 'remote-code' };
export const WIPE: Rule = { effect: 'delete', hazard: 'wipe', operands: 'name' };

/** An effect on the things that the operands name. */
export function acts(effect: Effect, askedBy?: string): Rule {
  return { effect, operands: 'name', askedBy };
}

/** Matches an HTTP method given by flag. */
export function method(names: string): RegExp {
  return new RegExp(`(?:^| )(?:-[a-z]*X ?|--?(?:method|request)[ =])(?:${names})\\b`, 'i');
}
