import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { findConfig, loadPolicy } from '../../config/index.ts';
import { type Environment, homeOf, packageFile } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { flagOf, type ProxyCommand, withFlag } from './proxy-command.ts';

export interface ProxyOptions {
  config?: string;
  home?: string;
  mode?: string;
  environment: Environment;
}

export function isInNpxCache({ launcher }: ProxyCommand): boolean {
  return launcher.some((path) => /[\\/]_npx[\\/]/.test(path));
}

/** The absolute paths of Node and Mantlet in an entry that lead nowhere. */
export function deadPaths({ command, launcher }: ProxyCommand): string[] {
  return [command, ...launcher].filter((path) => isAbsolute(path) && !existsSync(path));
}

export function wordsOf({ command, launcher, flags }: ProxyCommand): { command: string; args: string[] } {
  return { command, args: [...launcher, 'mcp', ...flags] };
}

/**
 * The command for the client to start. Every path is absolute, since a client has its own PATH and working folder.
 * One that is `present` keeps whatever still works and no flag overrides.
 */
export async function proxyFor(
  serversFile: string,
  present: ProxyCommand | undefined,
  { config, home, mode, environment }: ProxyOptions,
): Promise<ProxyCommand> {
  const ours = { command: process.execPath, launcher: [packageFile('dist', 'cli.mjs')] };
  const works = present && deadPaths(present).length === 0 && !isInNpxCache(present);
  const base = works ? present : { ...ours, flags: present?.flags ?? ['--ignore-folder'] };
  const policyFile = config ?? (present ? undefined : findConfig());
  const homeFolder = home ?? (present ? undefined : homeOf(environment));
  const paths = { '--servers': serversFile, '--home': homeFolder, '--config': policyFile };
  const proxy = Object.entries(paths).reduce(
    (each, [flag, path]) => withFlag(each, flag, path && resolve(path)),
    base,
  );

  const policy = flagOf(proxy, '--config');
  if (policy !== undefined && !existsSync(policy)) {
    throw new MantletError(`${policy}: the policy does not exist.`, {
      hint: 'Name the right one with --config.',
    });
  }
  if (policy !== undefined) await loadPolicy(policy);
  return withFlag(proxy, '--mode', mode);
}
