import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { MCP_DEFAULTS, mcpSettingsSchema } from '../../config/index.ts';
import type { Policy } from '../../guard/index.ts';
import { realPath } from '../../integrations/file-system/index.ts';
import {
  inheritedVariables,
  McpProxy,
  type ProxiedServer,
  withPrefixedTools,
} from '../../integrations/mcp/index.ts';
import { readServers } from '../../integrations/mcp-clients/index.ts';
import { approveCommand, type SessionService } from '../../sessions/index.ts';
import { LockIsTaken, type Locks } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { MantletError, httpUrlSchema as urlSchema } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { waitForStopSignal } from '../stop-signal.ts';
import { type HomeFlag, stateFolderFrom, withStore } from '../with-store.ts';
import { environmentOf } from '../working-folder.ts';
import { type GuardFlags, policyFromFlags } from './guard-from-flags.ts';
import { readSection, sessionServiceFor } from './live-setup.ts';

type Flags = GuardFlags & HomeFlag & { servers?: string; url?: string; workspace?: string };

async function serversFrom(
  [command, ...args]: string[],
  { servers, url }: Flags,
  environment: Environment,
): Promise<ProxiedServer[]> {
  const hint = 'Give one of: mcp -- COMMAND..., mcp --servers FILE, mcp --url URL.';
  const count = [command, servers, url].filter((way) => way !== undefined).length;
  const problem = count === 0 ? 'No server is named.' : 'Servers are named in more than one way.';
  if (count !== 1) throw new MantletError(problem, { hint });
  if (command !== undefined) {
    const identity = JSON.stringify([command, ...args]);
    return [{ kind: 'stdio', name: basename(command), identity, command, args, env: {} }];
  }
  if (url !== undefined) {
    const { host } = new URL(validateFlag('--url', urlSchema, url));
    return [{ kind: 'http', name: host, identity: url, url, headers: {} }];
  }
  if (servers === '-')
    throw new MantletError('Standard input is in use for MCP messages.', { hint: 'Give --servers a file.' });
  const entries = await readServers(servers ?? '', environment);
  if (entries.length > 0) return entries;
  throw new MantletError(`${servers}: no server is enabled.`, { hint: 'Add one under "mcpServers".' });
}

/**
 * Claims an id for this proxy. The id covers all that decides what a call does, so an approval for a test database is
 * never used on the real one. Identical proxies take the lowest free number, so a restarted one gets its id back.
 */
async function claimInstanceId(service: SessionService, locks: Locks, servers: ProxiedServer[]) {
  const digest = service.digest(
    JSON.stringify([hostname(), process.cwd(), servers, inheritedVariables().sort()]),
  );
  for (let number = 0; ; number++) {
    const instanceId = `proxy-${digest.slice(0, 32)}-${number}`;
    try {
      return { instanceId, lock: await locks.take(instanceId, '') };
    } catch (error) {
      if (!(error instanceof LockIsTaken)) throw error;
    }
  }
}

export async function run(command: string[], flags: Flags): Promise<number> {
  const environment = await environmentOf(flags);
  const servers = await serversFrom(command, flags, environment);
  const section = await readSection('mcp', mcpSettingsSchema, flags, environment);
  // The servers file is protected, because whoever can edit it can start any command.
  const ownPaths = [stateFolderFrom(flags, environment), ...(flags.servers ? [resolve(flags.servers)] : [])];
  const names = servers.map(({ name }) => name);
  const adapt = (written: Policy): Policy => withPrefixedTools(written, names);
  const policy = await policyFromFlags(flags, { ownPaths, realPath, adapt });
  // Strict mode keeps all that was read, since a pause is only a guess at a conversation's end.
  const settings = {
    ...MCP_DEFAULTS,
    ...(policy.guard.mode === 'strict' && { taintMinutes: 0 }),
    ...section,
  };

  return withStore(flags, async (store, home) => {
    const retention = { channels: ['mcp' as const], name: names.join(', '), days: settings.keepDays };
    const service = await sessionServiceFor(policy, { store, home, environment }, retention);
    const { instanceId, lock } = await claimInstanceId(service, store.locks, servers);
    const proxy = new McpProxy({
      service,
      servers,
      settings,
      folder: process.cwd(),
      instanceId,
      workspace: flags.workspace ? resolve(flags.workspace) : undefined,
      input: process.stdin,
      output: process.stdout,
      approveCommand: (id) => approveCommand(id, home),
    });
    const { hasServers } = await proxy.run(waitForStopSignal());
    await lock.release();
    return hasServers ? EXIT.done : EXIT.inconclusive;
  });
}
