import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson, recordOrEmpty } from '../../../util/index.ts';

const TAIL_BYTES = 256 * 1024;
const WRITE_TIMEOUT_MS = 1000;
const POLL_MS = 10;

/** Most events do not name the session's log. */
export function copilotLogFile(sessionId: string): string {
  const home = process.env.COPILOT_HOME || join(homedir(), '.copilot');
  return join(home, 'session-state', encodeURIComponent(sessionId), 'events.jsonl');
}

/**
 * Rows are written in batches, about every 100 ms. Each hook adds a row, so the first batch after the time of its event
 * has all that the model was given before.
 */
export async function waitUntilWritten(logFile: string, eventTime: number): Promise<void> {
  for (const deadline = Date.now() + WRITE_TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const stats = await stat(logFile).catch(() => undefined);
    if (!stats || stats.mtimeMs >= eventTime) return;
  }
}

function tailOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return '';
  const buffer = Buffer.alloc(Math.min(stats.size, TAIL_BYTES));
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, buffer, { position: stats.size - buffer.length });
    return buffer.toString();
  } finally {
    closeSync(descriptor);
  }
}

/** What the agent said at the end of its turn. No hook gives that, and a user's "yes" means nothing without it. */
export function lastCopilotAnswer(logFile: string): string {
  for (const line of tailOf(logFile).split('\n').reverse()) {
    const parsed = parseJson(line);
    const { type, agentId, data } = recordOrEmpty(parsed.ok && parsed.value);
    if (agentId || (type !== 'assistant.message' && type !== 'user.message')) continue;
    const { content } = recordOrEmpty(data);
    return type === 'assistant.message' && typeof content === 'string' ? content : '';
  }
  return '';
}
