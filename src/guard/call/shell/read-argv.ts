import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { applyProfile } from './apply-profile.ts';
import { readBuiltin } from './builtins.ts';
import { findProgramProfile, matchProfile } from './match-profile.ts';
import { runFile, runsUnseenCode, setArguments } from './run-code.ts';
import type { Shell, ShellCall } from './scope.ts';
import { EMPTY, literal, mergeInputs, partial, type ShellValue } from './shell-value.ts';
import { readUnlisted } from './unlisted.ts';

const INSTALLED = /(?:bin|Scripts)\/[^/]+$|\.exe$/;

/** `/usr/bin/git` and `GIT.EXE` are both `git`. Some file systems ignore case. */
function programName(path: string): string {
  return posix
    .basename(path.replaceAll('\\', '/'))
    .toLowerCase()
    .replace(/(?<=.)\.(?:exe|cmd|bat|com)$/, '');
}

/** Adds the operations of a program and its arguments. Returns what it prints. */
export function readArgv(
  argv: readonly ShellValue[],
  scope: Shell,
  stdin: ShellValue,
  outerCommand?: string,
): ShellValue {
  const [first, ...args] = argv;
  if (!first) return EMPTY;
  const command = outerCommand ?? argv.map(({ text }) => text).join(' ');
  scope.spend(500 + command.length + stdin.text.length + 20 * (argv.length + stdin.inputs.length));
  const call: ShellCall = { program: programName(first.text), args, command, stdin, scope };

  // In `$(go env GOPATH)/bin/tool` the folder is unknown, but the program is not.
  const isNamed = first.isPartial ? /\/[\w.+-]+$/.test(first.text) : !/[*?]|\[.+\]/.test(first.text);
  if (runsUnseenCode(first, call)) return partial('', first.inputs);
  if (!isNamed) {
    scope.unreadable(command);
    return partial('', mergeInputs([...argv, stdin]));
  }
  const body = scope.functions.get(first.text);
  if (body) return callFunction(body, call);

  const file = first.text.includes('/') ? first : findOnPath(first.text, scope);
  if (file && scope.knownFile(file)) return runFile(file, undefined, call);
  const profile = findProgramProfile(call.program);
  // `./gradlew` is the build tool, but `./install` is a script of the project.
  if (file && !profile?.isRoutine && !INSTALLED.test(file.text)) return runFile(file, undefined, call);
  const builtin = readBuiltin(call);
  if (builtin) return builtin;
  if (profile) return applyProfile(matchProfile(profile, call), call);
  return file ? runFile(file, undefined, call) : readUnlisted(call);
}

/** A file that the session wrote to a folder that this command put on `PATH`. */
function findOnPath(name: string, scope: Shell): ShellValue | undefined {
  const folders = scope.variables.get('PATH')?.[0]?.text.split(':') ?? [];
  scope.spend(100 * folders.length);
  return folders.map((folder) => literal(`${folder}/${name}`)).find((file) => scope.knownFile(file));
}

function callFunction(body: SyntaxNode, { args, scope, stdin }: ShellCall): ShellValue {
  scope.uncalled.delete(body);
  const inner = scope.child();
  setArguments(args, inner);
  const output = scope.read.node(body, inner, stdin);
  // A function shares its caller's folder and variables, but not its arguments.
  scope.folder = inner.folder;
  for (const [name, value] of inner.variables) if (!/^[\d@]/.test(name)) scope.variables.set(name, value);
  return output;
}
