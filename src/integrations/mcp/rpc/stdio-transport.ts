import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { stringifyExactJson } from '../../../util/index.ts';
import type { McpTransport, RpcConnection } from './connection.ts';
import { receiveLines } from './read-messages.ts';

export interface StdioServer {
  kind: 'stdio';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

/** The wait at each step of a shutdown. Clients give the proxy about two seconds in all before they kill it. */
const SHUTDOWN_STEP_MS = 700;

/** The variables that a server inherits: all but Mantlet's own, which include its secrets. */
export function inheritedVariables(): [string, string | undefined][] {
  return Object.entries(process.env).filter(([name]) => !name.startsWith('MANTLET_'));
}

/** Starts a server as a child process. `onEnd` is told how it ended, or why it could not start. */
export function stdioTransport(
  { command, args, env, cwd }: StdioServer,
  connection: RpcConnection,
  { maxMegabytes, onEnd }: { maxMegabytes: number; onEnd(problem: string): void },
): McpTransport {
  // The server gets its own process group, so that its children end with it, as when npx starts the real server.
  const hasGroup = process.platform !== 'win32';
  const child = spawn(command, args, {
    cwd,
    env: { ...Object.fromEntries(inheritedVariables()), ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: hasGroup,
    windowsHide: true,
  });

  function signal(name: NodeJS.Signals): void {
    try {
      if (hasGroup && child.pid !== undefined) process.kill(-child.pid, name);
      else child.kill(name);
    } catch {
      // The process has already ended.
    }
  }

  const kill = (): void => signal('SIGKILL');
  process.on('exit', kill);
  child.stdin?.on('error', () => undefined);
  if (child.stdout) receiveLines(connection, child.stdout, maxMegabytes);

  const drained = new Promise((resolve) => child.on('close', resolve));
  const ended = once(child, 'exit')
    .then(
      async ([code, name]) => {
        kill();
        await Promise.race([drained, setTimeout(SHUTDOWN_STEP_MS, undefined, { ref: false })]);
        return `ended with ${name ?? `exit code ${code}`}`;
      },
      (error: NodeJS.ErrnoException) =>
        `could not be started (${error.code === 'ENOENT' ? `there is no program ${command}${cwd ? `, or no folder ${cwd}` : ''}` : error.message})`,
    )
    .then((problem) => {
      // From now on, its process id may belong to another process.
      process.off('exit', kill);
      child.stdout?.destroy();
      onEnd(problem);
      return true;
    });

  return {
    send: (message) => void child.stdin?.write(`${stringifyExactJson(message)}\n`),
    async close() {
      child.stdin?.end();
      for (const name of ['SIGTERM', 'SIGKILL'] as const) {
        if (await Promise.race([ended, setTimeout(SHUTDOWN_STEP_MS, false, { ref: false })])) return;
        signal(name);
      }
      await ended;
    },
  };
}
