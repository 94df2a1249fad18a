import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { stringifyWire } from '../../../util/index.ts';
import type { ServerEntry } from '../../mcp-clients/servers-file.ts';
import { readLines } from './read-messages.ts';
import type { Link } from './link.ts';
import type { Peer } from './connection.ts';

/** Clients give the proxy about two seconds in all before they kill it. */
const PATIENCE = 700;

/** Starts a server as a child process. `onEnd` says what became of it. */
export function childLink(
  { command, args, env, cwd }: Extract<ServerEntry, { kind: 'stdio' }>,
  peer: Peer,
  { megabytes, onEnd }: { megabytes: number; onEnd(problem: string): void },
): Link {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('MANTLET_'));
  // In a group of its own, so that what it starts, as npx starts the real server, ends with it.
  const isGroup = process.platform !== 'win32';
  const child = spawn(command, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: isGroup,
    windowsHide: true,
  });

  function signal(name: NodeJS.Signals): void {
    try {
      if (isGroup && child.pid !== undefined) process.kill(-child.pid, name);
      else child.kill(name);
    } catch {
      // It has already gone.
    }
  }

  const kill = (): void => signal('SIGKILL');
  process.on('exit', kill);
  child.stdin?.on('error', () => undefined);
  if (child.stdout) readLines(child.stdout, peer, megabytes);

  const drained = new Promise((resolve) => child.on('close', resolve));
  const ended = once(child, 'exit')
    .then(
      async ([code, name]) => {
        kill();
        await Promise.race([drained, setTimeout(PATIENCE, undefined, { ref: false })]);
        return `ended with ${name ?? `exit code ${code}`}`;
      },
      (error: NodeJS.ErrnoException) =>
        `could not be started (${error.code === 'ENOENT' ? `there is no program ${command}${cwd ? `, or no folder ${cwd}` : ''}` : error.message})`,
    )
    .then((problem) => {
      // Its number may be given to another process from now on.
      process.off('exit', kill);
      child.stdout?.destroy();
      onEnd(problem);
      return true;
    });

  return {
    send: (message) => void child.stdin?.write(`${stringifyWire(message)}\n`),
    async close() {
      child.stdin?.end();
      for (const name of ['SIGTERM', 'SIGKILL'] as const) {
        if (await Promise.race([ended, setTimeout(PATIENCE, false, { ref: false })])) return;
        signal(name);
      }
      await ended;
    },
  };
}
