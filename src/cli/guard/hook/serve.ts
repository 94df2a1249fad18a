import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import type { Server } from 'node:net';
import { setInterval } from 'node:timers/promises';
import { createHttpHookServer, createSocketServer, HookService } from '../../../integrations/hooks/index.ts';
import { secretFile } from '../../../store/index.ts';
import { readEnvironment } from '../../../util/files/index.ts';
import { oneLineMessage } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { waitForStopSignal } from '../../stop-signal.ts';
import { log } from '../../terminal.ts';
import { keepPort } from './keep-port.ts';
import { connectTo, type ServerAddress } from './relay.ts';
import { type HookFlags, hookServiceOptions } from './settings.ts';

const IDLE_LIMIT_MS = 2 * 3_600_000;
const CHECK_INTERVAL_MS = 1000;

/** Returns false if another server has the socket, as when two hooks start one at the same time. */
async function claimSocket(server: Server, address: ServerAddress): Promise<boolean> {
  const listen = () => once(server.listen(address.socket), 'listening');
  try {
    await listen();
  } catch (error) {
    if (Object(error).code !== 'EADDRINUSE') throw error;
    const other = connectTo(address);
    if (await once(other, 'connect').catch(() => false)) return false;
    // A killed server leaves its socket behind.
    rmSync(address.socket, { force: true });
    await listen();
  }
  return true;
}

/**
 * Resolves when no hook has come for a long time, or none can come because the socket is gone. A server that has the
 * HTTP port waits however long, since an HTTP hook cannot start another.
 */
async function waitUntilUnused(
  server: Server,
  httpServer: Server | undefined,
  socket: string,
): Promise<void> {
  const inode = () => process.platform === 'win32' || statSync(socket, { throwIfNoEntry: false })?.ino;
  const ownInode = inode();
  let usedAt = Date.now();
  server.on('connection', () => {
    usedAt = Date.now();
  });
  for await (const _ of setInterval(CHECK_INTERVAL_MS)) {
    const isIdle = Date.now() - usedAt > IDLE_LIMIT_MS && !httpServer?.listening;
    if (isIdle || !ownInode || inode() !== ownInode) return;
  }
}

function serveHttp(service: HookService, port: number, home: string): Server | undefined {
  try {
    const server = createHttpHookServer(service, secretFile(home, 'hook.token'));
    void keepPort(server, port, home);
    return server;
  } catch (error) {
    log(`HTTP hooks cannot be answered: ${oneLineMessage(error)}`);
    return undefined;
  }
}

/** The server that a hook starts, in the state folder. Each step is stored, so it may end at any time. */
export async function run(_args: string[], flags: HookFlags & { socket: string }): Promise<number> {
  // Whoever can open the socket can speak as the user.
  process.umask(0o077);
  const options = hookServiceOptions(flags, await readEnvironment());
  const { home } = options;
  const service = new HookService(options);
  const server = createSocketServer(service);
  if (!(await claimSocket(server, { home, socket: flags.socket }))) process.exit(EXIT.done);
  const httpServer = flags.port ? serveHttp(service, Number(flags.port), home) : undefined;

  await Promise.race([waitForStopSignal(), waitUntilUnused(server, httpServer, flags.socket)]);
  await service.close();
  // Closing the server would delete the socket, which may be a newer server's by now.
  process.exit(EXIT.done);
}
