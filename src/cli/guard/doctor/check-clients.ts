import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { findConfig } from '../../../config/index.ts';
import type { ProxiedServer } from '../../../integrations/mcp/index.ts';
import {
  CLIENT_NAMES,
  type ClientConfig,
  type ConfiguredServer,
  checkMove,
  configLocations,
  disabledNotice,
  expandVariables,
  isEntryDisabled,
  MCP_CLIENTS,
  type McpClient,
  type ProxyCommand,
  projectFolderOf,
  readClientConfig,
  readClientRules,
  readInstalledServers,
  resolveServers,
  SwitchedOffError,
  setupCommand,
  UnsetVariableError,
} from '../../../integrations/mcp-clients/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { normalizeName } from '../../../util/index.ts';
import { about, brokenBy, type Diagnosis, type DoctorContext, ENFORCE_FIX } from './result.ts';

const BUILT_IN_TOOLS: Record<McpClient, string> = {
  'claude-desktop': 'web search, connectors and extensions',
  'claude-code': 'shell, file and web tools, plugins and connectors',
  cursor: 'shell, file and web tools',
};

/** `hooked` has the clients whose hooks already guard every tool. */
type ClientsContext = DoctorContext & { hooked: Set<string> };

/** An unset variable is only a warning, since the client may have one that this shell lacks. */
function cannotStart(error: unknown, subject: string, label: string): Diagnosis {
  if (error instanceof SwitchedOffError) return about(subject).note(error.shortMessage);
  const { message, fix } = brokenBy(error, subject);
  if (error instanceof UnsetVariableError)
    return about(subject).warning(`${label} may not start: ${message}`, fix);
  return about(subject).broken(`${label} cannot start: ${message}`, fix);
}

/** Reads what an entry's `mantlet mcp` would read, and starts nothing. `heading` names the client and the scope. */
async function checkProxy(
  { name, entry, proxy }: ConfiguredServer & { proxy: ProxyCommand },
  config: ClientConfig,
  heading: string,
  context: ClientsContext,
): Promise<Diagnosis[]> {
  const { file, installed } = config;
  const { broken, warning } = about(name);
  const own = Object.entries(entry.env ?? {}).map(([key, value]) => [key, value ?? undefined]);
  const environment: Environment = { ...context.environment, ...Object.fromEntries(own) };
  const label = `${heading}: the proxy "${name}"`;
  const reinstall = setupCommand('install', config);
  const isInstalled = name === installed?.name;
  const repair = isInstalled ? `Run: ${reinstall}` : `Correct the entry in ${file}.`;
  const missing = (path: string) => broken(`${label} cannot start: ${path} no longer exists.`, repair);
  const pathOf = (flag: string): string | undefined => {
    const path = proxy.flag(flag);
    const folder = resolve(projectFolderOf(file), entry.cwd ?? '');
    return path && resolve(folder, expandVariables(path, { file, environment, location: label }));
  };

  const results = proxy.missingPaths.map(missing);
  if (proxy.isInNpxCache) {
    const fix = `Install its packed file or git URL with npm install --global, then run: ${reinstall}`;
    results.push(warning(`${label} runs from npx's temporary cache.`, fix));
  }
  let servers: ProxiedServer[] | undefined;
  let policy: string | undefined;
  let mode: string | undefined = 'balanced';
  try {
    const [serversFile, home] = [pathOf('--servers'), pathOf('--home')];
    // Without --ignore-folder, the proxy reads the policy of the folder in which its client starts it.
    const readsThisFolder = config.client === 'claude-code' && !proxy.flags.includes('--ignore-folder');
    policy = pathOf('--config') ?? (readsThisFolder ? findConfig() : undefined);
    policy &&= resolve(policy);
    if (home) context.homes.add(home);
    if (policy) mode = (await context.checkPolicy(policy)).mode;
    if (mode === undefined) {
      const message = `${label} cannot start: its policy ${policy} is missing or invalid.`;
      results.push(broken(message, `Fix it, or run: ${reinstall} --config FILE`));
    }
    const hasMoved =
      serversFile && !existsSync(serversFile) && isInstalled && existsSync(installed.serversFile);
    if (hasMoved) results.push(missing(serversFile));
    else if (serversFile)
      servers = await resolveServers(await readInstalledServers(serversFile), environment);
  } catch (error) {
    results.push(cannotStart(error, name, label));
  }
  if (results.some(({ status }) => status === 'broken')) return results;

  mode = proxy.flag('--mode') ?? entry.env?.MANTLET_MODE ?? mode;
  const route = `the proxy "${name}" (${mode} mode, ${policy ?? 'no --config'})`;
  const leftOut: Diagnosis[] = [];
  for (const server of servers ?? [{ kind: 'inline', name } as const]) {
    const { ok, unguarded } = about(server.name);
    const subject = `${heading}: "${server.name}"`;
    if (server.kind === 'unusable')
      leftOut.push(cannotStart(server.error, server.name, `${subject}, behind the proxy "${name}",`));
    else if (normalizeName(mode ?? '') === 'shadow')
      results.push(unguarded(`${subject} passes ${route}, which holds no call.`, ENFORCE_FIX));
    else results.push(ok(`${subject} is guarded through ${route}.`));
  }
  return [...results, ...leftOut];
}

async function checkConfig(config: ClientConfig, context: ClientsContext): Promise<Diagnosis[]> {
  const { client, scope, file } = config;
  const heading = CLIENT_NAMES[client] + (client === 'claude-desktop' ? '' : `, ${scope}`);
  const rules = await readClientRules(config, context.environment);
  const results = [about(file).note(`${heading}: read ${file}.`)];
  for (const server of config.servers) {
    const { name, proxy } = server;
    const disabled = disabledNotice(server, rules);
    if (disabled) results.push(about(name).note(`${heading}: "${name}" ${disabled}.`));
    else if (proxy) results.push(...(await checkProxy({ ...server, proxy }, config, heading, context)));
    else if (context.hooked.has(client))
      results.push(about(name).ok(`${heading}: "${name}" is guarded by the hooks.`));
    else {
      const { blocker } = await checkMove(server, config, rules, context);
      const message = `${heading}: "${name}" is not guarded${blocker ? `: ${blocker.problem}` : ''}.`;
      results.push(about(name).unguarded(message, blocker?.fix ?? `Run: ${setupCommand('install', config)}`));
    }
  }
  return results;
}

/** Proxies share a session if they have the same state folder and working folder. Cursor does not promise the latter. */
function checkSharedSession(client: McpClient, proxies: ConfiguredServer[]): Diagnosis[] {
  const isCursor = client === 'cursor';
  const sessions = proxies.map(({ name, proxy, entry }) =>
    JSON.stringify([proxy?.flag('--home'), entry.env?.MANTLET_HOME, entry.cwd, isCursor && name]),
  );
  if (new Set(sessions).size < 2) return [];
  const names = proxies.map(({ name }) => name).join(', ');
  const message = `${CLIENT_NAMES[client]}: ${names} are separate proxies, and may share no provenance: what is read through one can be sent through another.`;
  const fix = `${isCursor ? 'Keep' : 'Give them the same --home, or keep'} the servers behind one proxy.`;
  return [about(CLIENT_NAMES[client]).warning(message, fix)];
}

async function checkClient(client: McpClient, context: ClientsContext): Promise<Diagnosis[]> {
  const results: Diagnosis[] = [];
  const proxies: ConfiguredServer[] = [];
  for (const location of configLocations(client, context.environment)) {
    try {
      const config = await readClientConfig(location);
      if (!config) continue;
      results.push(...(await checkConfig(config, context)));
      proxies.push(...config.servers.filter(({ proxy, entry }) => proxy && !isEntryDisabled(entry)));
    } catch (error) {
      const problem = brokenBy(error, location.file);
      // Two scopes may share one file.
      if (!results.some(({ message }) => message === problem.message)) results.push(problem);
    }
  }
  if (results.length === 0) return [];
  results.push(...checkSharedSession(client, proxies));
  if (context.hooked.has(client)) return results;
  const name = CLIENT_NAMES[client];
  const message = `${name}: its built-in ${BUILT_IN_TOOLS[client]} never pass the proxy.`;
  const hooks = client === 'claude-desktop' ? '' : `, or run: mantlet hook install ${client}`;
  return [
    ...results,
    about(name).unguarded(message, `Limit them with the client's own permissions${hooks || '.'}`),
  ];
}

export async function checkClients(context: ClientsContext): Promise<Diagnosis[]> {
  const results: Diagnosis[] = [];
  for (const client of MCP_CLIENTS) results.push(...(await checkClient(client, context)));
  if (results.length > 0) return results;
  const message = `Found no MCP server in the configs of ${Object.values(CLIENT_NAMES).join(', ')}.`;
  const fix = 'In any other client, start servers with: mantlet mcp --servers FILE';
  return [about('clients').note(message, fix)];
}
