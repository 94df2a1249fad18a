import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';

/** Other forms, such as a shell's `${1}` or `${name%.txt}`, are not a client's and stay as they are. */
const REFERENCE = /\$\{(env:)?([A-Za-z_]\w{0,200}|\/)(?::-([^}]{0,2000}))?\}/g;

/** The project that a file of servers belongs to. */
export function workspaceOf(file: string): string {
  const folder = dirname(resolve(file));
  return ['.cursor', '.vscode'].includes(basename(folder)) ? dirname(folder) : folder;
}

export class UnsetVariableError extends MantletError {}

export interface ExpandOptions {
  file: string;
  environment: Environment;
  /** Starts an error message. */
  place: string;
  /** Variables that the server is given and may expand by itself, as `mcp-remote` does. */
  own?: Environment;
}

export function expand(text: string, { file, environment, place, own = {} }: ExpandOptions): string {
  const workspace = workspaceOf(file);
  const builtIn = new Map([
    ['workspaceFolder', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  return text.replace(REFERENCE, (reference, prefix: string | undefined, name: string, fallback?: string) => {
    const set = Object.hasOwn(environment, name) ? environment[name] : undefined;
    const value = (prefix ? undefined : builtIn.get(name)) ?? set;
    if (fallback !== undefined) return value || fallback;
    if (value !== undefined) return value;
    // Filled in here, its secret would show in the list of processes.
    if (!prefix && Object.hasOwn(own, name)) return reference;
    throw new UnsetVariableError(`${place}: the variable ${name} is not set.`, {
      hint: `Set it where the client starts, or give a default: \${${name}:-value}.`,
    });
  });
}
