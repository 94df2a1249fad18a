import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, isAbsolute, resolve } from 'node:path';
import { runGit } from '../../util/files/index.ts';
import { integerSchema, MantletError } from '../../util/index.ts';
import { ownLauncher, repositoryRootOf } from '../client-settings/index.ts';
import { HookCommand } from './hook-command.ts';
import { type HookLocation, isInProject } from './locations.ts';

export interface CommandOptions {
  /** The hooks' policy, state folder and mode. */
  config?: string;
  home?: string;
  mode?: string;
  /** The state folder if neither `home` nor an earlier install gives one. */
  defaultHome: string;
  http?: boolean;
  port?: number;
}

export const portSchema = integerSchema(1, 65_535);
const FIRST_PORT = 7412;
const KEPT_FLAGS = ['--home', '--config', '--mode', '--port'];

async function firstFreePort(port = FIRST_PORT): Promise<number> {
  const server = createServer().listen(port, '127.0.0.1');
  const isTaken = await once(server, 'listening').then(
    () => false,
    (error) => error.code === 'EADDRINUSE',
  );
  server.close();
  return isTaken ? firstFreePort(port + 1) : port;
}

/** Whether git would offer to commit the file. A user's settings are often a link into a repository of their own. */
async function mayBeCommitted(file: string): Promise<boolean> {
  const path = existsSync(file) ? realpathSync(file) : file;
  const root = repositoryRootOf(dirname(path));
  return root !== undefined && (await runGit(root, 'check-ignore', '--quiet', '--', path)) === undefined;
}

/** HTTP hooks have their token in the settings file. */
async function assertHttpIsSafe({ client, scope, file }: HookLocation): Promise<void> {
  if (client !== 'claude-code')
    throw new MantletError('Only claude-code has HTTP hooks.', { hint: 'Leave out --http and --port.' });
  const problem = `HTTP hooks would put a token in ${file}`;
  if (scope === 'project' || scope === 'managed')
    throw new MantletError(`${problem}, which other people read.`, {
      hint: 'Use --scope user, or --no-http.',
    });
  if (await mayBeCommitted(file))
    throw new MantletError(`${problem}, which git does not ignore.`, {
      hint: 'Have git ignore that file, or use --no-http.',
    });
}

/**
 * The settings of an earlier install stay unless a flag overrides them. Those in a project's file do not, since whoever
 * wrote the repository could have chosen them.
 */
export async function buildCommand(
  location: HookLocation,
  earlier: HookCommand | undefined,
  options: CommandOptions,
) {
  const kept = isInProject(location) ? undefined : earlier;
  function pathFor(flag: string, given: string | undefined): string | undefined {
    if (given?.trim() === '')
      throw new MantletError(`${flag} is empty.`, { hint: 'Give a path, or leave it out.' });
    const old = kept?.flag(flag);
    if (given || old === undefined || isAbsolute(old)) return given ? resolve(given) : old;
    throw new MantletError(
      `The hooks in ${location.file} have ${flag} ${old}, which is not an absolute path.`,
      { hint: `Give ${flag} again.` },
    );
  }

  if (options.http === false && options.port)
    throw new MantletError('--port is for HTTP hooks.', { hint: 'Leave out --port or --no-http.' });
  const command = new HookCommand(ownLauncher(), location.client, []);
  if (command.isInNpxCache)
    throw new MantletError(
      'Mantlet is running from a temporary cache. Once that is cleared, the hooks would stop every call.',
      {
        hint: 'Install its packed file or git URL with npm install --global, and run this again.',
      },
    );
  // Managed hooks run for every user, each with their own state folder.
  command.setFlag(
    '--home',
    pathFor('--home', options.home) ?? (location.scope === 'managed' ? undefined : options.defaultHome),
  );
  command.flags.push('--ignore-environment');
  command.setFlag('--config', pathFor('--config', options.config));
  command.setFlag('--mode', options.mode ?? kept?.flag('--mode'));
  if (options.http ?? (options.port ?? kept?.flag('--port')) !== undefined) {
    await assertHttpIsSafe(location);
    const port =
      options.port ?? portSchema.safeParse(earlier?.flag('--port')).data ?? (await firstFreePort());
    command.setFlag('--port', String(port));
  }

  const dropped = kept
    ? []
    : KEPT_FLAGS.filter((flag) => earlier?.flag(flag) && earlier.flag(flag) !== command.flag(flag));
  const notes = dropped.map(
    (flag) =>
      `The earlier ${flag} ${earlier?.flag(flag)} was not kept, since it came from the project's file.`,
  );
  return { command, notes };
}
