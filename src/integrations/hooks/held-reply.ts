import { HELD_NOTICE, howToAllow, type LiveDecision } from '../../sessions/index.ts';
import { escapeInvisible } from '../../util/index.ts';

interface HoldOptions {
  /** Whether the client has a dialog for this call. */
  canAsk: boolean;
  approveCommand(id: string): string;
}

const FOR_SESSION = 'Adding --session allows the same operation and target for the rest of the session.';

/** How a client should hold a call. The person in its dialog and the model both read the message. */
export function explainHold(
  decision: LiveDecision,
  { canAsk, approveCommand }: HoldOptions,
): { verdict: 'ask' | 'deny'; message: string } {
  const { verdict, approval, reason, rule } = decision;
  const isAsked = canAsk && verdict === 'ask' && approval?.state !== 'refused';
  const withoutDialog =
    approval && `Where no dialog is shown, a person can run \`${approveCommand(approval.id)}\`.`;
  const sentences = [
    isAsked ? 'Mantlet asks about this call.' : HELD_NOTICE,
    `${escapeInvisible(reason)} (${rule})`,
    isAsked ? withoutDialog : howToAllow(decision, approveCommand),
    approval?.state === 'pending' ? FOR_SESSION : '',
  ];
  return { verdict: isAsked ? 'ask' : 'deny', message: sentences.filter(Boolean).join(' ') };
}
