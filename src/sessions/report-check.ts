import { runtimeOf, type Session } from '../guard/index.ts';
import { report } from '../monitoring/index.ts';
import { abbreviate } from '../util/index.ts';
import type { LiveDecision } from './approvals/approval.ts';
import { heldCallLogLine } from './held-notice.ts';
import type { Channel } from './session-header.ts';

/** Returns a tool's name only if a definition or the policy has it. A name that a model made up can carry content. */
function listedName(session: Session, tool: string): string | undefined {
  const { state, settings } = runtimeOf(session);
  return state.tools.has(tool) || Object.hasOwn(settings.policy.tools, tool)
    ? abbreviate(tool, 80)
    : undefined;
}

/** Gives the server's monitor the parts of a decision that quote nothing. */
export function reportCheck(
  session: Session,
  decision: LiveDecision,
  { channel, tool: name, startedAt }: { channel: Channel; tool: string; startedAt: number },
): void {
  const { verdict, shadowVerdict, rule, approval, policyDigest } = decision;
  const tool = listedName(session, name);
  const heldMessage = heldCallLogLine(tool ?? 'an unlisted tool', decision);
  const outcome = { verdict, shadowVerdict, rule, approvalId: approval?.id, policyDigest };
  report({ type: 'check', channel, startedAt, tool, heldMessage, ...outcome });
}
