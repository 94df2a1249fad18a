import { MantletError, withTimeout } from '../../util/index.ts';
import { type CheckedCall, readCall, type ToolCall } from '../call/index.ts';
import { withoutExplanation } from './approval-scope.ts';
import type { GuardSettings } from './settings.ts';

/** `subject` is what the approval belongs to, usually a session's id. The call's id is ignored. */
function keyOf({ signer }: GuardSettings, subject: string, call: CheckedCall): string {
  return signer.sign('approval', { subject, ...withoutExplanation(call) });
}

export async function grantApproval(
  settings: GuardSettings,
  subject: string,
  input: ToolCall,
): Promise<{ expiresAt: number }> {
  const read = readCall(input);
  if ('refusal' in read) {
    throw new MantletError(`This call cannot be approved. ${read.refusal.reason}`, {
      hint: 'Pass the same { tool, args } that checkAction was given.',
    });
  }
  const expiresAt = settings.clock() + settings.policy.tuning.approvalSeconds * 1000;
  await settings.approvals.put(keyOf(settings, subject, read.call), expiresAt);
  return { expiresAt };
}

/** Uses up the approval for this call, if there is one that has not expired. */
export async function spendApproval(
  settings: GuardSettings,
  subject: string,
  call: CheckedCall,
): Promise<boolean> {
  const taken = settings.approvals.take(keyOf(settings, subject, call));
  const expiresAt = typeof taken === 'object' ? await withTimeout(settings.timeout, () => taken) : taken;
  return typeof expiresAt === 'number' && settings.clock() < expiresAt;
}
