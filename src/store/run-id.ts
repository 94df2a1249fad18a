import { randomBytes } from 'node:crypto';

/** Makes the id of a run or an audit, such as `20260131-142500-9f3a`. Ids sort by time. */
export function newRunId(startedAt = new Date().toISOString()): string {
  return `${startedAt.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${randomBytes(2).toString('hex')}`;
}
