import type { Effect, Hazard } from '../operation.ts';

export type ScriptLanguage = 'shell' | 'powershell' | 'cmd' | 'python' | 'javascript' | 'other';

/** What a program does with one argument. */
export type ArgumentRole =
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
  | 'detail' // a value that is not what the effect acts on, such as a branch or a setting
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
  | 'unanalysable' // it changes what runs, in a way that cannot be followed
  | 'preload'; // a module that runs first, as with `node -r`

/** An argument with one of these roles ends the program's own flags, and takes all arguments after it. */
export const REST_ROLES = [
  'argv', // a program
  'subcommand', // arguments for the same program again, as in `yarn workspace NAME`
  'per-file-command', // a program that is given each path that is found
  'command-words', // words that are joined into one command, as by `eval`
  'inline', // a command, then its `$0`, `$1`…
  'script',
  'module', // `python -m`
  'tool', // a program that is downloaded if it is missing, as by `npx`
  'package-script', // a script of package.json
  'unknown-program', // arguments of a program that has no profile
] as const;
export type RestRole = (typeof REST_ROLES)[number];

/** Each key lists one or more names, separated by spaces, as in `'-o --output'`. */
export type NameTable<Entry> = Readonly<Record<string, Entry>>;

/**
 * What a program or subcommand does.
 *
 * @example { effect: 'delete', operands: 'path', when: [['-r -R --recursive', { isRecursive: true }]] }
 */
export interface ProgramProfile {
  /** A profile without one only does what its arguments' roles say, as a wrapper does. */
  effect?: Effect;
  /** Why it is always critical, as for a command that wipes a disk. */
  hazard?: Hazard;
  /** Everyday development work, such as a build or a test. */
  isRoutine?: boolean;
  isRecursive?: boolean;
  /** It discards uncommitted changes. */
  isRevert?: boolean;
  /** Words, separated by spaces, with which a user would ask for this, besides the effect's own verbs. */
  requestWords?: string;
  /** A second effect on the same paths, unless they are temporary. */
  also?: Effect;

  /** The flags that take a value. Subcommands inherit them, and `undefined` removes an inherited one. */
  flags?: NameTable<ArgumentRole | undefined>;
  /** Those of `flags` that never take the next argument, as with `mysql -pPASSWORD`. */
  attachedOnly?: readonly string[];
  /** The roles of the first operand, of the others, of the last one, and of standard input. */
  first?: ArgumentRole;
  operands?: ArgumentRole;
  last?: ArgumentRole;
  stdin?: ArgumentRole;
  /** Arguments to assume where none has the role, such as the folder that `ls` lists. */
  defaults?: Partial<Record<ArgumentRole, string>>;

  /** A key `get-*` matches `get-object`. */
  subcommands?: Programs;
  /** Changes to the profile if there are no operands. They apply before `when`. */
  withoutOperands?: ProgramProfile;
  /** Changes to the profile if its arguments come from a list of all processes, containers or images. */
  whenGivenAll?: ProgramProfile;
  /** Changes to the profile if one of the flags is given, or if the words from the subcommand on match. Later ones win. */
  when?: readonly (readonly [flagsOrPattern: string | RegExp, changes: ProgramProfile])[];

  /**
   * - `groups`: any words may come before the subcommand, as in `gcloud compute disks list`.
   * - `long`: `-abc` is one flag.
   * - `dashless`: the first argument is flags even without a dash, as in `tar czf`.
   * - `windows`: flags ignore case, may be shortened, and may start with a slash.
   */
  syntax?: 'groups' | 'long' | 'dashless' | 'windows';
  /** Its inner command counts as the whole command, as with `sudo`. */
  isTransparentWrapper?: boolean;
  language?: ScriptLanguage;
  /** It runs a Makefile's recipes, or this script of package.json. */
  runsScript?: 'makefile' | 'install' | 'test' | 'start';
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

/** Profiles by the names of programs or of subcommands. */
export type Programs = NameTable<ProgramProfile>;

export const HARMLESS: ProgramProfile = { effect: 'none' };
export const READ_ONLY: ProgramProfile = { effect: 'read' };
export const READ_FILES: ProgramProfile = { effect: 'read', operands: 'read' };
export const SECRET: ProgramProfile = { effect: 'read', prints: 'secret' };
export const SETUP: ProgramProfile = { effect: 'read', prints: 'setup' };
export const RUN: ProgramProfile = { effect: 'run' };
export const ROUTINE: ProgramProfile = { effect: 'run', isRoutine: true };
export const WRAPPER: ProgramProfile = { first: 'argv' };
export const UNKNOWN_EFFECT: ProgramProfile = { effect: 'unknown', operands: 'name' };
export const LASTING_ACCESS: ProgramProfile = {
  effect: 'change',
  hazard: 'lasting-access',
  operands: 'name',
};
export const REMOTE_CODE: ProgramProfile = { effect: 'run', hazard: 'remote-code' };
export const WIPE: ProgramProfile = { effect: 'delete', hazard: 'wipe', operands: 'name' };

/** A profile with an effect on whatever the operands name, as in `docker rm NAME`. */
export function onNames(effect: Effect, requestWords?: string): ProgramProfile {
  return { effect, operands: 'name', requestWords };
}

/** Matches an HTTP method given by flag. */
export function httpMethod(names: string): RegExp {
  return new RegExp(`(?:^| )(?:-[a-z]*X ?|--?(?:method|request)[ =])(?:${names})\\b`, 'i');
}

export const WRITING_METHODS = [
  [httpMethod('POST|PUT|PATCH'), { effect: 'send' }],
  [httpMethod('DELETE'), { effect: 'delete' }],
] as const;
