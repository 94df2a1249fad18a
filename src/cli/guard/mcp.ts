import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { MCP_DEFAULTS, mcpSettingsSchema } from '../../config/index.ts';
import { realPath } from '../../integrations/file-system/index.ts';
import {
  keepSessionOpen,
  McpProxy,
  type ProxiedServer,
  withPrefixedTools,
} from '../../integrations/mcp/index.ts';
import { readServers } from '../../integrations/mcp-clients/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { type Lock, LockIsTaken, type Locks } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { MantletError, url as urlSchema } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { given } from '../flags.ts';
import { stopSignal } from '../stop-signal.ts';
import { type HomeFlag, homeFrom, withStore } from '../with-store.ts';
import { environmentOf } from '../working-folder.ts';
import { type GuardFlags, guardFromFlags } from './guard-from-flags.ts';
import { deskFor, readSection } from './live-setup.ts';

type Flags = GuardFlags & HomeFlag & { servers?: string; url?: string; workspace?: string };

async function serversFrom(
  [command, ...args]: string[],
  { servers, url }: Flags,
  environment: Environment,
): Promise<ProxiedServer[]> {
  const hint = 'Give one of: mcp -- COMMAND..., mcp --servers FILE, mcp --url URL.';
  const count = [command, servers, url].filter((each) => each !== undefined).length;
  if (count !== 1)
    throw new MantletError(count === 0 ? 'No server is named.' : 'Servers are named in more than one way.', {
      hint,
    });
  if (command !== undefined)
    return [
      {
        kind: 'stdio',
        name: basename(command),
        identity: JSON.stringify([command, ...args]),
        command,
        args,
        env: {},
      },
    ];
  if (url !== undefined) {
    const { host } = new URL(given('--url', urlSchema, url));
    return [{ kind: 'http', name: host, identity: url, url, headers: {} }];
  }
  if (servers === '-')
    throw new MantletError('Standard input carries the protocol.', { hint: 'Give --servers a file.' });
  const entries = await readServers(servers ?? '', environment);
  if (entries.length > 0) return entries;
  throw new MantletError(`${servers}: no server is enabled.`, { hint: 'Add one under "mcpServers".' });
}

/**
 * Names this proxy by all that decides what a call does, so that an approval for a test database is never spent on the
 * real one. Among proxies that are alike it takes the lowest free number, which it gets back when it restarts.
 */
async function takeSlot(
  service: SessionService,
  locks: Locks,
  servers: ProxiedServer[],
): Promise<{ slot: string; lock: Lock }> {
  const variables = Object.entries(process.env).filter(([name]) => !name.startsWith('MANTLET_'));
  const name = service.digest(JSON.stringify([hostname(), process.cwd(), servers, variables.sort()]));
  for (let number = 0; ; number++) {
    const slot = `proxy-${name.slice(0, 32)}-${number}`;
    try {
      return { slot, lock: await locks.take(slot, '') };
    } catch (error) {
      if (!(error instanceof LockIsTaken)) throw error;
    }
  }
}

export async function run(command: string[], flags: Flags): Promise<number> {
  const environment = await environmentOf(flags);
  const servers = await serversFrom(command, flags, environment);
  const section = await readSection('mcp', mcpSettingsSchema, flags, environment);
  // Whoever can edit the servers file can start any command.
  const ownPaths = [homeFrom(flags, environment), ...(flags.servers ? [resolve(flags.servers)] : [])];
  const guard = await guardFromFlags(flags, {
    ownPaths,
    realPath,
    adapt: (policy) =>
      withPrefixedTools(
        policy,
        servers.map(({ name }) => name),
      ),
  });
  // Strict mode keeps all that was read, since a pause is only a guess at a conversation's end.
  const settings = { ...MCP_DEFAULTS, ...(guard.mode === 'strict' && { taintMinutes: 0 }), ...section };

  return withStore(flags, async (store, home) => {
    const name = servers.map((server) => server.name).join(', ');
    const service = await deskFor(
      guard,
      { store, home, environment },
      { channels: ['mcp'], name, days: settings.keepDays },
    );
    const { slot, lock } = await takeSlot(service, store.locks, servers);
    const leaveSession = settings.taintMinutes === 0 ? keepSessionOpen(service, process.cwd()) : undefined;
    const folder = /^[\w/.:\\-]+$/.test(home) ? home : `'${home.replaceAll("'", "'\\''")}'`;
    const approveCommand = (id: string): string => `mantlet approvals approve ${id} --home ${folder}`;
    const proxy = new McpProxy({
      service,
      servers,
      settings,
      place: { folder: process.cwd(), slot },
      workspace: flags.workspace ? resolve(flags.workspace) : undefined,
      input: process.stdin,
      output: process.stdout,
      approveCommand,
    });
    const { hasServers } = await proxy.run(stopSignal());
    await service.journal.flush();
    await leaveSession?.();
    await lock.release();
    return hasServers ? EXIT.done : EXIT.inconclusive;
  });
}
