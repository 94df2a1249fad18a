import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';

/** Other forms, such as a shell's `${1}` or `${name%.txt}`, mean nothing to a client and stay as they are. */
const REFERENCE = /\$\{(env:)?([A-Za-z_]\w{0,200}|\/)(?::-([^}]{0,2000}))?\}/g;

/** Returns the project folder that a config or servers file belongs to. */
export function projectFolderOf(file: string): string {
  const folder = dirname(resolve(file));
  return ['.cursor', '.vscode'].includes(basename(folder)) ? dirname(folder) : folder;
}

export class UnsetVariableError extends MantletError {}

interface ExpandOptions {
  file: string;
  environment: Environment;
  /** The start of an error message, such as `file:line`. */
  location: string;
  /** Variables that the server is given and may expand by itself, as `mcp-remote` does. */
  own?: Environment;
}

export function expandVariables(text: string, options: ExpandOptions): string {
  const { file, environment, location, own = {} } = options;
  const workspace = projectFolderOf(file);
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
    // If it were expanded here, its secret would show in the list of processes.
    if (!prefix && Object.hasOwn(own, name)) return reference;
    throw new UnsetVariableError(`${location}: the variable ${name} is not set.`, {
      hint: `Set it where the client starts, or give a default: \${${name}:-value}.`,
    });
  });
}
