import { randomBytes } from 'node:crypto';

/** Ids sort by time. */
export function newRunId(startedAt = new Date().toISOString()): string {
  return `${startedAt.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}
