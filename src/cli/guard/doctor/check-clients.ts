import {
  CLIENT_NAMES,
  type ClientConfig,
  type ConfiguredServer,
  checkMove,
  configLocations,
  disabledNotice,
  isEntryDisabled,
  MCP_CLIENTS,
  type McpClient,
  readClientConfig,
  readClientRules,
  setupCommand,
} from '../../../integrations/mcp-clients/index.ts';
import { checkProxy, type DoctorContext } from './check-proxy.ts';
import { about, brokenBy, type Diagnosis } from './result.ts';

const BUILT_IN_TOOLS: Record<McpClient, string> = {
  'claude-desktop': 'web search, connectors and extensions',
  'claude-code': 'shell, file and web tools, plugins and connectors',
  cursor: 'shell, file and web tools',
};

async function checkConfig(config: ClientConfig, context: DoctorContext): Promise<Diagnosis[]> {
  const { client, scope, file } = config;
  const { environment } = context;
  const heading = CLIENT_NAMES[client] + (client === 'claude-desktop' ? '' : `, ${scope}`);
  const rules = await readClientRules(config, environment);
  const results = [about(file).note(`${heading}: read ${file}.`)];
  for (const server of config.servers) {
    const { name, proxy } = server;
    const disabled = disabledNotice(server, rules);
    if (disabled) results.push(about(name).note(`${heading}: "${name}" ${disabled}.`));
    else if (proxy) results.push(...(await checkProxy({ ...server, proxy }, config, heading, context)));
    else {
      const { blocker } = await checkMove(server, { config, environment, rules });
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

async function checkClient(client: McpClient, context: DoctorContext): Promise<Diagnosis[]> {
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
  const name = CLIENT_NAMES[client];
  const message = `${name}: its built-in ${BUILT_IN_TOOLS[client]} never pass the proxy.`;
  const builtIn = about(name).unguarded(message, "Limit them with the client's own permissions.");
  return [...results, ...checkSharedSession(client, proxies), builtIn];
}

export async function checkClients(context: DoctorContext): Promise<Diagnosis[]> {
  const results: Diagnosis[] = [];
  for (const client of MCP_CLIENTS) results.push(...(await checkClient(client, context)));
  if (results.length > 0) return results;
  const message = `Found no MCP server in the configs of ${Object.values(CLIENT_NAMES).join(', ')}.`;
  return [
    about('clients').note(message, 'In any other client, start servers with: mantlet mcp --servers FILE'),
  ];
}
