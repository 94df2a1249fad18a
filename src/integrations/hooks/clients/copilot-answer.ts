import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { parseJson, recordOrEmpty } from '../../../util/index.ts';

const TAIL_BYTES = 256 * 1024;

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
