import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { findConfig, loadConfig } from '../../config/index.ts';
import { secretFile } from '../../store/index.ts';
import { MantletError } from '../../util/index.ts';
import { ownLauncher } from '../client-settings/index.ts';
import { editHooks, type HookChange } from './change.ts';
import { CLIENT_SETUPS, type CodingAgent } from './clients/all-clients.ts';
import { HookCommand } from './hook-command.ts';
import { installedHooks, parseSettings, readSettingsFile, withHooks } from './hooks-file.ts';
import { chosenLocation, type LocationOptions } from './locations.ts';

export interface HookInstallOptions extends LocationOptions {
  /** The hooks' policy, state folder and mode. */
  config?: string;
  home?: string;
  mode?: string;
  /** The state folder if neither `home` nor an earlier install gives one. */
  defaultHome: string;
  http?: boolean;
  port?: string;
  dryRun?: boolean;
}

const DEFAULT_PORT = '7412';

/** A setting of an earlier install stays unless a flag overrides it. */
function buildCommand(
  client: CodingAgent,
  earlier: HookCommand | undefined,
  options: HookInstallOptions,
): HookCommand {
  const { http } = options;
  const home = options.home ?? earlier?.flag('--home') ?? options.defaultHome;
  const config = options.config ?? earlier?.flag('--config');
  const port = options.port ?? earlier?.flag('--port') ?? (http ? DEFAULT_PORT : undefined);
  const command = new HookCommand(ownLauncher(), client, ['--home', resolve(home), '--ignore-environment']);
  command.setFlag('--config', config && resolve(config));
  command.setFlag('--mode', options.mode ?? earlier?.flag('--mode'));
  command.setFlag('--port', http === false ? undefined : port);
  if (!command.isInNpxCache) return command;
  throw new MantletError(
    'Mantlet is running from a temporary cache. Once that is cleared, the hooks would stop every call.',
    {
      hint: 'Install its packed file or git URL with npm install --global, and run this again.',
    },
  );
}

export async function installHooks(client: CodingAgent, options: HookInstallOptions): Promise<HookChange> {
  const { dryRun = false } = options;
  const setup = CLIENT_SETUPS[client];
  const location = chosenLocation(client, options);
  const settings = await readSettingsFile(location.file);
  const document = parseSettings(settings, setup.template);
  const earlier = installedHooks(document, client);
  const command = buildCommand(client, earlier.find((hook) => hook.command)?.command, options);
  const home = command.flag('--home') ?? options.defaultHome;
  const policy = command.flag('--config') ?? (existsSync(home) ? findConfig(home) : undefined);
  if (policy) await loadConfig(policy);
  const token = command.flag('--port') && (dryRun ? '' : secretFile(home, 'hook.token'));
  const entries = setup.entries(command, token);
  const { text } = withHooks(document, client, entries);
  const change = await editHooks(location, settings, entries, { text, dryRun, isPrivate: Boolean(token) });
  const events = entries.map(({ path }) => path.at(-1) ?? '');
  return { ...change, command: command.words, home, events, notes: [setup.nextStep] };
}
