import {
  CLIENT_NAMES,
  CLIENTS,
  type Client,
  flagOf,
  isSwitchedOff,
  type Listed,
  obstacleTo,
  offNotice,
  type Survey,
  sitesOf,
  surveyOf,
  switchesOf,
  wordsFor,
} from '../../../integrations/mcp-clients/index.ts';
import { checkProxy, type ProxyContext } from './check-proxy.ts';
import { type Finding, finding, findingOf } from './result.ts';

type Context = Omit<ProxyContext, 'survey' | 'where'>;

const BUILT_IN: Record<Client, string> = {
  'claude-desktop': 'web search, connectors and extensions',
  'claude-code': 'shell, file and web tools, plugins and connectors',
  cursor: 'shell, file and web tools',
};

async function checkSite(survey: Survey, context: Context): Promise<Finding[]> {
  const { site, document, servers } = survey;
  const { environment } = context;
  const where = CLIENT_NAMES[site.client] + (site.client === 'claude-desktop' ? '' : `, ${site.scope}`);
  const switches = await switchesOf(site, environment);
  const options = { site, document, environment, switches };
  const findings = [finding('note', site.file, `${where}: read ${site.file}.`)];
  for (const server of servers) {
    const { name, entry, proxy } = server;
    const off = offNotice(name, entry, switches);
    if (off) {
      findings.push(finding('note', name, `${where}: "${name}" ${off}.`));
    } else if (proxy) {
      findings.push(...(await checkProxy(server, proxy, { ...context, survey, where })));
    } else {
      const { obstacle } = await obstacleTo(server, entry, options);
      const message = `${where}: "${name}" is not guarded${obstacle ? `: ${obstacle.problem}` : ''}.`;
      findings.push(
        finding('unguarded', name, message, obstacle?.fix ?? `Run: mantlet mcp install ${wordsFor(site)}`),
      );
    }
  }
  return findings;
}

async function checkClient(client: Client, context: Context): Promise<Finding[]> {
  const name = CLIENT_NAMES[client];
  const findings: Finding[] = [];
  const proxies: Listed[] = [];
  for (const site of sitesOf(client, context.environment)) {
    try {
      const survey = await surveyOf(site);
      if (!survey) continue;
      findings.push(...(await checkSite(survey, context)));
      proxies.push(...survey.servers.filter(({ proxy, entry }) => proxy && !isSwitchedOff(entry)));
    } catch (error) {
      const problem = findingOf(error, site.file);
      // Two scopes may share one file.
      if (!findings.some(({ message }) => message === problem.message)) findings.push(problem);
    }
  }
  // Proxies share a session if they have one state folder and one working folder, which Cursor does not promise.
  const places = proxies.map(({ name, proxy, entry }) =>
    JSON.stringify([
      proxy && flagOf(proxy, '--home'),
      entry.env?.MANTLET_HOME,
      entry.cwd,
      client === 'cursor' && name,
    ]),
  );
  if (new Set(places).size > 1) {
    const names = proxies.map((each) => each.name).join(', ');
    const message = `${name}: ${names} are separate proxies, and may share no provenance: what is read through one can be sent through another.`;
    const fix =
      client === 'cursor'
        ? 'Keep the servers behind one proxy.'
        : 'Give them the same --home, or keep the servers behind one proxy.';
    findings.push(finding('warning', name, message, fix));
  }
  if (findings.length > 0) {
    const message = `${name}: its built-in ${BUILT_IN[client]} never pass the proxy.`;
    findings.push(finding('unguarded', name, message, "Limit them with the client's own permissions."));
  }
  return findings;
}

export async function checkClients(context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const client of CLIENTS) findings.push(...(await checkClient(client, context)));
  if (findings.length > 0) return findings;
  const message = `Found no MCP server in the configs of ${Object.values(CLIENT_NAMES).join(', ')}.`;
  return [
    finding(
      'note',
      'clients',
      message,
      'In any other client, start servers with: mantlet mcp --servers FILE',
    ),
  ];
}
