import { type Guard, settingsOf } from '../../guard/index.ts';
import { hashJson, withTimeout } from '../../util/index.ts';
import type { CallRecord } from '../frameworks/index.ts';

// A saved state can be resumed any number of times. With a shared store, a key is put there when the run pauses, and
// only the process that takes it runs the call.

const WAIT_MS = 30 * 24 * 60 * 60 * 1000;

const keyOf = ({ id }: CallRecord): string => hashJson(['paused', id]);

export async function storeRequest(guard: Guard, record: CallRecord): Promise<void> {
  const { approvals, sharesApprovals, clock, timeout } = settingsOf(guard);
  if (!sharesApprovals || record.isStored) return;
  await withTimeout(timeout, async () => approvals.put(keyOf(record), clock() + WAIT_MS));
  record.isStored = true;
}

export async function claimApproval(guard: Guard, record: CallRecord): Promise<boolean> {
  if (!record.isStored) return true;
  const { approvals, clock, timeout } = settingsOf(guard);
  const expiresAt = await withTimeout(timeout, async () => approvals.take(keyOf(record)));
  return typeof expiresAt === 'number' && clock() < expiresAt;
}
