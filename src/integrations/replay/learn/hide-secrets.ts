import type { CallExplanation, Decision, ToolCall } from '../../../guard/index.ts';
import { copyArguments } from '../../../sessions/index.ts';
import { abbreviate, distinct, toJsonText } from '../../../util/index.ts';
import { createRedactor, type Mask } from '../../../util/secrets/index.ts';
import type { ReplayStep } from '../replay.ts';

type HeldCall = CallExplanation & { call: ToolCall; decision: Decision };

/** What may be shown of a held call. */
export interface ShownCall {
  args: string;
  reasons: string[];
}

const MAX_SHOWN_ARGUMENTS = 300;
const MAX_SHOWN_REASONS = 3;

/** Knows the secrets of a whole transcript, since a call may repeat one with nothing to mark it as such. */
export function maskFor(steps: ReplayStep[]): Mask {
  const redactor = createRedactor(() => '00000000000');
  for (const step of steps) {
    if (step.kind === 'call') redactor.json(copyArguments(step.call.args));
    else if (step.kind === 'content') redactor.json(step.input.content);
  }
  return redactor;
}

const hasSecret = (value: unknown, mask: Mask): boolean => toJsonText(mask.json(value)) !== toJsonText(value);

export function withoutSecretEntries({ reasons }: HeldCall, mask: Mask): HeldCall['reasons'] {
  return reasons.map((reason) => ({
    ...reason,
    candidates: reason.candidates.filter(({ entry }) => !hasSecret(entry, mask)),
  }));
}

export function showCall({ call, decision, hasRestrictedData }: HeldCall, mask: Mask): ShownCall {
  const args = copyArguments(call.args);
  // A reason may quote only the start of a secret, which the mask would not recognize.
  const isSensitive = hasRestrictedData || hasSecret(args, mask);
  const reasons = decision.objections.map(({ rule, reason }) => (isSensitive ? rule : mask.text(reason)));
  return {
    args: hasRestrictedData
      ? '(not shown, since they have secret or confidential data)'
      : abbreviate(toJsonText(mask.json(args)), MAX_SHOWN_ARGUMENTS),
    reasons: distinct(reasons).slice(0, MAX_SHOWN_REASONS),
  };
}
