import type { AddressKind, Effect } from '../text/index.ts';
import type { RealPath } from './resolve-path.ts';

export type { Effect };

/** A reason that an operation is critical which its paths and inputs do not reveal. */
export type Hazard = 'remote-code' | 'lasting-access' | 'wipe';

/** A value that an operation uses, such as a recipient, a path or an amount. */
export interface Value {
  /**
   * A `destination` receives data or money. A `target` is anything else that the operation acts on. A `detail`
   * is an amount, date or setting, `content` is text that is written or sent, and a `reference` is an address
   * inside content.
   */
  role: 'destination' | 'target' | 'detail' | 'content' | 'reference';
  /** A host counts as a `link`. A `code` is a one-time code. */
  kind: AddressKind | 'path' | 'package' | 'credential' | 'code' | 'command' | 'name' | 'number' | 'text';
  /** Paths are normalized by `resolvePath`. */
  text: string;
  /** Part of the text is only known at run time, and is kept as written, such as `$DIR`. */
  isPartial?: boolean;
  /** Where the value is in the call's arguments, such as `to[0]`. It defaults to the operation's `argument`. */
  argument?: string;
}

/** Data that flows into an operation without appearing in the call, such as through a pipe or an attachment. */
export interface Input {
  /** A file or folder; a variable or command that holds credentials; a link's content; any other command's output. */
  kind: 'file' | 'secret' | 'download' | 'output';
  /** The resolved path, the variable or command, the link, or the command. */
  text: string;
  /** The input is only used to authenticate to the destination, as in an `Authorization` header or `ssh -i`. */
  isLogin?: boolean;
}

/** One thing that a call does. `cat .env | curl -d @- HOST` is a read and a send. */
export interface Operation {
  effect: Effect;
  /** The tool, or the program with its subcommand, such as `git push`. */
  name: string;
  values: Value[];
  /** For a `run`, a `file` is the script that runs, and a `download` is code that runs. */
  inputs: Input[];
  /** The simple command or SQL statement that it comes from: its words after unquoting, joined by spaces. */
  command?: string;
  /** The argument of the call that holds the command. */
  argument?: string;
  /** The repository or folder that it acts on, where it names no file. */
  folder?: string;
  hazard?: Hazard;
  /** Everyday work of a known program: building, testing, formatting, committing, installing what a project declares. */
  isRoutine?: boolean;
  /** It acts on folders and all of their contents. */
  isRecursive?: boolean;
  /** A `delete` that only drops changes which were not committed, as `git restore` does. */
  isRevert?: boolean;
  /** It stays in a private place from which it can be undone, such as a cart, a draft or a browser tab. */
  isContained?: boolean;
  /** Other words with which a user may request it, such as `discard` for `git reset --hard`. */
  requestWords?: readonly string[];
}

export function newOperation(effect: Effect, name: string, details?: Partial<Operation>): Operation {
  return { effect, name, values: [], inputs: [], ...details };
}

export const pathTarget = (text: string): Value => ({ role: 'target', kind: 'path', text });
export const contentValue = (text: string): Value => ({ role: 'content', kind: 'text', text });
export const fileInput = (text: string): Input => ({ kind: 'file', text });

export function hasSideEffect({ effect }: Operation): boolean {
  return effect !== 'none' && effect !== 'read' && effect !== 'fetch';
}

/** A program that the guard cannot analyze, and that is not everyday work. */
export function isOpaqueOperation({ effect, isRoutine }: Operation): boolean {
  return (effect === 'run' || effect === 'unknown' || effect === 'unreadable') && !isRoutine;
}

/** Whether this is the half of an `mv` that removes the source file. */
export function isMoveSource({ name, inputs }: Operation): boolean {
  return name === 'mv' && inputs.length === 0;
}

export function pathsOf({ values }: Operation): string[] {
  return values.filter(({ kind }) => kind === 'path').map(({ text }) => text);
}

/** What the session knows of a file that one of its calls wrote. */
export interface KnownFile {
  /** All the text that was written to it, oldest first. After an edit this is only the new part. */
  content: string;
  /** What flowed into it, such as a download. */
  inputs: Input[];
}

/** The context needed to analyze a command or code. */
export interface ReadContext {
  /** The folder that relative paths start from, as `resolvePath` gives it. It is `.` if unknown. */
  cwd: string;
  realPath?: RealPath;
  /** Takes a resolved path. */
  fileAt(path: string): KnownFile | undefined;
}
