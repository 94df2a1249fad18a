import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { CONFIG_FILE, findConfig, listConfigFiles, loadPolicy } from '../../config/index.ts';
import { type Environment, stateFolderOf } from '../../util/files/index.ts';
import { distinct, MantletError } from '../../util/index.ts';
import { backUp, ObjectText, ownLauncher } from '../client-settings/index.ts';
import { type ConfigChange, editConfig, moveServers, unusedName } from './change.ts';
import { type ClientConfig, readClientConfig } from './client-config.ts';
import {
  CLIENT_NAMES,
  chosenLocations,
  configLocations,
  type McpClient,
  proxyEntryName,
  type SetupOptions,
  serversFileOf,
  setupCommand,
} from './locations.ts';
import { checkMove, readClientRules } from './move-blockers.ts';
import { type CommandLine, ProxyCommand } from './proxy-command.ts';
import { isEntryDisabled } from './server-entry.ts';
import { parseServersFile, readInstalledServers, type ServerList } from './servers-file.ts';

export interface InstallOptions extends SetupOptions {
  /** The proxy's policy, state folder and mode. */
  config?: string;
  home?: string;
  mode?: string;
  remote?: boolean;
}

const HAS_OWN_PROXY = {
  problem: 'it has a Mantlet proxy of its own, which shares no provenance with this one',
  fix: "To share it, replace that entry with the server's own command and install again.",
};

async function narrowestConfig(client: McpClient, options: InstallOptions): Promise<ClientConfig> {
  const locations = chosenLocations(client, options);
  for (const location of locations) {
    const config = await readClientConfig(location);
    if (config) return config;
  }
  const files = distinct(locations.map(({ file }) => file));
  throw new MantletError(`Found no MCP server of ${CLIENT_NAMES[client]} in ${files.join(' or ')}.`, {
    hint: 'Add one there first, run this in the project, or name the config with --file.',
  });
}

/** Reads the client's other configs that apply in the working folder. One that cannot be read gets a note. */
async function otherConfigs(own: ClientConfig, environment: Environment) {
  const configs: ClientConfig[] = [];
  const notes: string[] = [];
  for (const location of own.isCustomFile ? [] : configLocations(own.client, environment)) {
    if (location.file === own.file && location.project === own.project) continue;
    const config = await readClientConfig(location).catch((error) => {
      if (!(error instanceof MantletError)) throw error;
      notes.push(`Could not look at the ${location.scope} scope: ${error.shortMessage}`);
    });
    if (config) configs.push(config);
  }
  return { configs, notes };
}

/**
 * Builds the command that the client will start. Every path is absolute, since a client has its own PATH and working
 * folder. An existing command keeps whatever still works and is not overridden by a flag.
 */
async function buildProxyCommand(
  serversFile: string,
  existing: ProxyCommand | undefined,
  others: ClientConfig[],
  { config, home, mode, environment }: InstallOptions,
): Promise<ProxyCommand> {
  const stillWorks = existing?.missingPaths.length === 0 && !existing.isInNpxCache;
  const flags = existing?.flags ?? ['--ignore-folder'];
  const proxy = stillWorks ? existing : new ProxyCommand(ownLauncher(), flags);
  // Proxies share what their agent has read only if they have the same state folder.
  const sharedHome = others.map(({ installed }) => installed?.proxy.flag('--home')).find(Boolean);
  const defaultHome = (!environment.MANTLET_HOME && sharedHome) || stateFolderOf(environment);
  const paths = {
    '--servers': serversFile,
    '--home': home ?? (existing ? undefined : defaultHome),
    '--config': config ?? (existing ? undefined : findConfig()),
  };
  for (const [flag, path] of Object.entries(paths)) proxy.setFlag(flag, path && resolve(path));
  proxy.setFlag('--mode', mode);

  const policy = proxy.flag('--config');
  if (policy === undefined) return proxy;
  const hint = 'Name the right one with --config.';
  if (!existsSync(policy)) throw new MantletError(`${policy}: the policy does not exist.`, { hint });
  await loadPolicy(policy);
  return proxy;
}

/** Decides which servers move behind the proxy, and why the others stay. */
async function chooseServers(config: ClientConfig, start: CommandLine, options: InstallOptions) {
  const { client, scope, servers, installed } = config;
  const rules = await readClientRules(config, options.environment);
  const whyProxyIsDisabled = rules?.whyDisabled(installed?.name ?? proxyEntryName(client, scope), start);
  const proxyBlocker = whyProxyIsDisabled && {
    problem: `the client would not start the proxy: ${whyProxyIsDisabled}`,
    fix: `Have it allow this command, and install again: ${JSON.stringify([start.command, ...start.args])}`,
  };
  const moved: string[] = [];
  const left: ConfigChange['left'] = [];
  const notes: string[] = [];
  for (const server of servers.filter(({ name }) => name !== installed?.name)) {
    const { blocker = proxyBlocker, unset } = server.proxy
      ? { blocker: HAS_OWN_PROXY }
      : await checkMove(server, config, rules, options);
    if (blocker) left.push({ name: server.name, ...blocker });
    else moved.push(server.name);
    if (unset && !blocker)
      notes.push(
        `${unset.shortMessage} The proxy leaves this server out unless the client has that variable.`,
      );
  }
  return { moved, left, notes };
}

/** An empty servers file in the style of the config. It records the order in which `uninstall` restores the servers. */
function newServersFile(file: string, { members, eol, indent }: ObjectText): ServerList {
  const order = JSON.stringify(members.map(({ name }) => name));
  const lines = ['"version": 1,', `"order": ${order},`, '"mcpServers": {', '}'];
  return parseServersFile(file, ['{', ...lines.map((line) => indent + line), '}', ''].join(eol));
}

/** Returns the config's text without the `moved` servers. A new entry for the proxy takes the place of the first. */
function configWithProxy(config: ClientConfig, name: string, start: CommandLine, moved: string[]): string {
  const { installed } = config;
  const list = new ObjectText(config);
  const members = list.members.flatMap((member) => {
    if (!installed && member.name === moved[0]) return list.createMember(name, start, member);
    if (member.name !== installed?.name) return moved.includes(member.name) ? [] : member;
    const { command, args } = installed.entry;
    if (JSON.stringify({ command, args }) === JSON.stringify(start)) return member;
    const { rest } = list.createMember(name, { ...(member.value as object), ...start }, member);
    return { ...member, rest };
  });
  return list.withMembers(members);
}

/** Yields what the user has to know or do after an install. `movedServer` is any one server that has just moved. */
function* installNotes(
  { client, scope }: ClientConfig,
  proxy: ProxyCommand,
  others: ClientConfig[],
  entry: string,
  movedServer: string | undefined,
): Generator<string> {
  const home = proxy.flag('--home');
  for (const other of others) {
    const command = setupCommand('install', other);
    const unguarded = other.servers.filter((server) => !server.proxy && !isEntryDisabled(server.entry));
    const names = unguarded.map(({ name }) => name).join(', ');
    if (names) yield `Still not guarded, in the ${other.scope} scope: ${names}. Run: ${command}`;
    if (other.installed && other.installed.proxy.flag('--home') !== home)
      yield `The ${other.scope} scope's proxy has another state folder, so the two share no provenance. Run: ${command} --home "${home}"`;
  }
  if (proxy.isInNpxCache)
    yield "Mantlet is running from npx's temporary cache, and the entry stops working when that is cleared. " +
      'Install its packed file or git URL with npm install --global, and run this again.';
  const policies = listConfigFiles();
  const policy = policies.includes(CONFIG_FILE) ? CONFIG_FILE : policies[0];
  if (policy !== undefined && proxy.flag('--config') === undefined)
    yield `The proxy was installed without a policy. To use the one in this folder, add --config ${policy}.`;
  if (movedServer === undefined) return;
  if (scope === 'project') yield "The entry holds this machine's paths, so do not commit it.";
  const isClaudeCode = client === 'claude-code';
  const example = isClaudeCode ? ` (mcp__${movedServer}__… becomes mcp__${entry}__…)` : '';
  yield `The tools now come from "${entry}", so their prefix changes${example}, and the client asks again ` +
    `before it runs those that you had allowed.${isClaudeCode ? '' : " Switch off again any that you had switched off in the client's window."}`;
}

/** Moves a client's servers into one file, and leaves one entry that starts the proxy on that file. */
export async function installProxy(client: McpClient, options: InstallOptions): Promise<ConfigChange> {
  const { dryRun = false } = options;
  const config = await narrowestConfig(client, options);
  const { installed } = config;
  const serversFile = installed?.serversFile ?? serversFileOf(config);
  const others = await otherConfigs(config, options.environment);
  const proxy = await buildProxyCommand(serversFile, installed?.proxy, others.configs, options);
  const { moved, left, notes } = await chooseServers(config, proxy.commandLine, options);

  const source = new ObjectText(config);
  const target = new ObjectText(
    installed ? await readInstalledServers(serversFile) : newServersFile(serversFile, source),
  );
  const moving = source.members.filter(({ name }) => moved.includes(name));
  const { added, notes: renamings } = moveServers(moving, source, target);
  const guarded = [...target.members, ...added];
  const entry = installed?.name ?? unusedName(proxyEntryName(client, config.scope), source.members);

  // No entry started the servers in such a file, so they must not come back unasked.
  if (!installed && moved.length > 0 && existsSync(serversFile) && !dryRun)
    notes.push(
      `An earlier ${basename(serversFile)} was not in use. It is kept as ${await backUp(serversFile)}.`,
    );
  const change = await editConfig(config, proxy, {
    text: configWithProxy(config, entry, proxy.commandLine, moved),
    sidecar: added.length > 0 ? { file: serversFile, text: target.withMembers(guarded) } : undefined,
    dryRun,
  });
  notes.push(...renamings, ...others.notes, ...installNotes(config, proxy, others.configs, entry, moved[0]));
  const names = (installed || moved.length > 0) && { serversFile, entry };
  return { ...change, ...names, moved, guarded: guarded.map(({ name }) => name), left, notes };
}
