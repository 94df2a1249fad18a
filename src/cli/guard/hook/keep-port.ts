import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { oneLineMessage } from '../../../util/index.ts';
import { log } from '../../terminal.ts';

const INTERVAL_MS = { settled: 1000, waiting: 100 };

/**
 * Listens on a port of loopback as soon as it is free. After an upgrade or a change of settings, two servers of one
 * state folder want it. Each writes its process id to a file, and the earlier one then gives the port up.
 */
export async function keepPort(server: Server, port: number, home: string): Promise<void> {
  const file = join(home, `hook-${port}.pid`);
  let lastProblem = '';
  function report(error: unknown): void {
    const problem = `HTTP hooks cannot be answered yet: ${oneLineMessage(error)}`;
    if (problem !== lastProblem) log(problem);
    lastProblem = problem;
  }
  function isReplaced(): boolean {
    try {
      const pid = Number(readFileSync(file, 'utf8'));
      // Signal 0 does nothing, but throws if that server has ended.
      return pid > 0 && pid !== process.pid && process.kill(pid, 0);
    } catch {
      return false;
    }
  }

  try {
    writeFileSync(file, String(process.pid));
  } catch (error) {
    report(error);
  }
  for (;;) {
    const isWanted = !isReplaced();
    if (isWanted && !server.listening)
      await once(server.listen(port, '127.0.0.1'), 'listening').catch(report);
    if (!isWanted && server.listening) server.close();
    // A client would go on using a connection that was busy when the port closed.
    if (!isWanted) server.closeIdleConnections();
    await sleep(isWanted && !server.listening ? INTERVAL_MS.waiting : INTERVAL_MS.settled);
  }
}
