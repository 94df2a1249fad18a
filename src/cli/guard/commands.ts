import { type Command, Option } from 'commander';
import { MODES } from '../../guard/index.ts';
import { addCommand, listClientsIfMissing, takeFlagsFromParent } from '../add-command.ts';

const HOME = ['--home <folder>', 'the state folder (default: MANTLET_HOME, or .mantlet)'] as const;
const modeOption = () => new Option('--mode <mode>', "overrides the policy's mode").choices(MODES);

/** Adds the options that the proxy and the server share. */
function withLiveOptions(command: Command): Command {
  return command
    .option('--config <file>', 'settings and the policy (default: mantlet.yaml, if there is one)')
    .addOption(modeOption())
    .option(...HOME)
    .option('--timeout <seconds>', 'how long an upstream may be silent (default: 600)')
    .option('--max-body <megabytes>', 'the largest request or message (default: 50)')
    .option('--keep-days <days>', 'how long sessions stay in the store (default: 30)')
    .option(
      '--judge <provider:name>',
      'a model that reviews uncertain calls; in the gateway, "agent" for that of each request',
    )
    .option('--base-url <url>', "the judge's server")
    .option('--classifier <model>', 'a Hugging Face text-classification model, by name or folder')
    .option('--classifier-label <label>', "the classifier's label for an injection");
}

const CLIENTS = 'claude-desktop, claude-code or cursor';

function addInstallCommand(mcp: Command, action: 'install' | 'uninstall'): Command {
  const scope = new Option('--scope <scope>', 'which of its configs (default: the narrowest that applies)');
  const load = async () => (await import('./mcp-install.ts')).installCommand(action);
  return listClientsIfMissing(addCommand(mcp, `${action} <client>`, load), CLIENTS)
    .hook('preAction', takeFlagsFromParent)
    .addOption(scope.choices(['local', 'project', 'user']))
    .option('--file <file>', 'edit this config instead of looking for one')
    .option('--dry-run', 'show the change, and write nothing')
    .option('--json', 'print the result as JSON');
}

export function addSetupCommands(program: Command, mcp: Command): void {
  addInstallCommand(mcp, 'install')
    .description(`put the servers of ${CLIENTS} behind the proxy`)
    .option('--remote', 'also take remote servers that have no headers, if they need no sign-in')
    .option('--config <file>', "the proxy's policy (default: mantlet.yaml, if there is one)")
    .addOption(modeOption())
    .option('--home <folder>', "the proxy's state folder (default: MANTLET_HOME, or .mantlet)");

  addInstallCommand(mcp, 'uninstall').description(`give ${CLIENTS} its servers back, unguarded`);

  addCommand(program, 'doctor', () => import('./doctor/doctor.ts'))
    .description('say what is guarded and what is not; exit 1 if something is broken')
    .option('--config <file>', 'the policy file (default: mantlet.yaml, if there is one)')
    .option(...HOME)
    .option('--url <url>', 'where mantlet serve answers (default: MANTLET_URL, or http://127.0.0.1:7411)')
    .option('--json', 'print the checks as JSON');
}

export function addLiveCommands(program: Command): void {
  const mcp = withLiveOptions(
    addCommand(program, 'mcp [command...]', () => import('./mcp.ts'))
      .description('guard MCP servers: a proxy on standard input and output')
      .usage('[options] -- COMMAND... | --servers FILE | --url URL')
      .option('--servers <file>', 'guard every server in an mcpServers file')
      .option('--url <url>', 'guard one Streamable HTTP server')
      .option('--workspace <folder>', "the folder that the agent works in (default: the client's first root)")
      .option('--stateless', 'offer MCP 2026-07-28, for a client that knows no earlier revision')
      .option('--ignore-folder', 'read no mantlet.yaml or .env from the working folder')
      .option(
        '--taint-minutes <n>',
        'start clean after this long idle; 0 keeps all that was read (default: taint stays)',
      ),
  );

  withLiveOptions(
    addCommand(program, 'serve', () => import('./serve/serve.ts'))
      .description('serve the console, the API and, with --upstream, a gateway to a model')
      .option('--upstream <url>', "the model's base URL, such as https://api.openai.com/v1")
      .option('--port <n>', '0 picks a free one (default: 7411)')
      .option('--host <address>', 'any but loopback needs MANTLET_TOKEN (default: 127.0.0.1)')
      .option('--allowed-hosts <list>', 'further names by which clients reach this server')
      .option(
        '--unguarded <action>',
        'refuse or flag history and tools that the gateway cannot see (default: refuse)',
      )
      .option('--max-sessions <n>', 'open sessions to keep in memory (default: 1000)')
      .option('--session-minutes <n>', 'how long a session may be idle (default: 60)')
      .option(
        '--log-format <format>',
        'text, or json for one object a line (default: text; json with --json)',
      )
      .option('--approval-wait <seconds>', 'how long the gateway waits for an approval (default: 0)')
      .option('--held-notice <text>', "what the gateway's end user reads in place of a held call")
      .option('--refused-notice <text>', 'the same, for a call that is denied or refused')
      .option('--webhook-events <list>', 'what MANTLET_WEBHOOK_URL is sent (default: call.held,tool.changed)')
      .option('--console-url <url>', "where people reach the console, for a webhook's link")
      .option('--thresholds <file>', "for the console's gate and evidence")
      .option('--evidence-key <file>', 'signs the evidence that the console exports')
      .option('--rpc-url <url>', "a chain's node, for the agents' pages (default: MANTLET_RPC_URL)")
      .option('--registry <address>', '(default: MANTLET_REGISTRY, or the one last deployed from here)')
      .option('--public', "serve only the agents' pages, read-only and to anyone")
      .option('--publish <runs...>', 'with --public, the local audits to show (default: none)')
      .option('--keep-all', 'delete no stored session, however old')
      .option('--until-stdin-closes', 'end when standard input does, for a program that starts this one')
      .option('--json', 'print {"url"} once it listens'),
  );

  program.hook('preSubcommand', async (_program, command) => {
    if (command.name() === 'serve') await (await import('./serve/log.ts')).startServeLog(program.args);
  });

  addCommand(program, 'console', () => import('./console.ts'))
    .description("print a link that signs you in to a server's console for a day")
    .option('--url <url>', "the server (default: the host and port of serve's settings)")
    .option('--config <file>', 'those settings (default: mantlet.yaml, if there is one)')
    .option(...HOME)
    .option('--json', 'print {"url"}');

  addCommand(program, 'approvals [action] [ids...]', () => import('./approvals.ts'))
    .description('list held calls and changed tools, and answer them')
    .usage('[options] [list | answered | show ID | approve ID... | refuse ID...]')
    .option('--session', 'with approve, allow the same operation and target for the rest of the session')
    .option(...HOME)
    .option('--json', 'print one line of JSON for each');

  addCommand(program, 'sessions [action] [ids...]', () => import('./sessions.ts'))
    .description(
      'list the stored sessions of hooks, the proxy, gateway and API, export them for replay, or delete them',
    )
    .usage('[options] [list | show ID | export [ID...] | delete [ID...]]')
    .option('--older-than <days>', 'with delete, every session that has been idle this long')
    .option(...HOME)
    .option('--json', 'print one line of JSON for each');

  addSetupCommands(program, mcp);
}
