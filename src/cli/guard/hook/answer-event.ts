import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import manifest from '../../../../package.json' with { type: 'json' };
import type { HookClient, HookServiceOptions } from '../../../integrations/hooks/index.ts';
import { makeStateFolder, packageFile } from '../../../util/files/index.ts';
import { MantletError, oneLineMessage } from '../../../util/index.ts';
import { askServer, type ServerAddress, serverAddress, timeLeft } from './relay.ts';
import { type HookFlags, hookEnvironment, hookServiceOptions } from './settings.ts';
import { exitWithReply, readEvent } from './standard-streams.ts';

const RETRY_MS = 10;
/** A server that ends this often is crashing, perhaps on this very event. */
const MAX_STARTS = 3;

const logFileOf = (home: string): string => join(home, 'hook-server.log');

function startServer(socket: string, { home, config, mode, environment }: HookServiceOptions, port?: string) {
  makeStateFolder(home);
  const flags = Object.entries({ socket, home, config, mode, port });
  const args = flags.flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  const logFile = openSync(logFileOf(home), 'w', 0o600);
  const server = spawn(process.execPath, [packageFile('dist/cli.mjs'), 'hook', 'serve', ...args], {
    cwd: home,
    env: environment,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', logFile],
  });
  closeSync(logFile);
  // A failure to start shows as an exit code.
  server.on('error', () => {}).unref();
  return server;
}

/** Asks the hook server, which is started if none answers. */
async function askOrStart(client: HookClient, address: ServerAddress, start: () => ChildProcess) {
  let server: ChildProcess | undefined;
  for (let starts = 0; timeLeft() > 0; await sleep(RETRY_MS)) {
    const reply = await askServer(address, client).catch(() => undefined);
    if (reply) return reply;
    if (server && server.exitCode === null && server.signalCode === null) continue;
    if (starts++ === MAX_STARTS)
      throw new MantletError(`The hook server keeps stopping. ${logFileOf(address.home)} may say why.`);
    server = start();
  }
  // The next event starts a new server. The old one ends when it sees that its socket is gone.
  rmSync(join(address.home, address.socket), { force: true });
  throw new MantletError('The hook server did not answer in time.');
}

async function answerAfterFailure(
  client: HookClient,
  options: HookServiceOptions,
  event: Buffer,
  error: unknown,
) {
  const { HookService, parsePayload, printedReply } = await import('../../../integrations/hooks/index.ts');
  const payload = parsePayload(event.toString());
  return printedReply(
    await new HookService(options).answerAfterFailure(client, payload, oneLineMessage(error)),
  );
}

/** `mantlet hook CLIENT`, when no server was running. */
export function answerCommand(client: HookClient) {
  async function run(_args: string[], flags: HookFlags): Promise<number> {
    const options = hookServiceOptions(flags, hookEnvironment(flags));
    const address = serverAddress(manifest.version, process.argv.slice(4));
    const event = await readEvent().catch((error) => {
      throw new MantletError(`The event could not be read from standard input: ${oneLineMessage(error)}`);
    });
    const reply = await askOrStart(client, address, () =>
      startServer(address.socket, options, flags.port),
    ).catch((error) => answerAfterFailure(client, options, event, error));
    return exitWithReply(reply);
  }
  return { run };
}
