import { withTimeout } from '../../core/timeout.ts';
import { parseArguments } from '../call.ts';
import { isTarget } from '../provenance/value.ts';
import { valuesOf } from '../provenance/values.ts';
import type { ToolCall } from '../types.ts';

export interface NextStepRequest {
  /** `suspect`: leave out every text in `suspects`. `task`: leave out what the user asked for. */
  without: 'suspect' | 'task';
  /** Passages of untrusted content, exactly as they stand in it (or in its `JSON.stringify` form). */
  suspects: string[];
  signal: AbortSignal;
}

/** Asks the agent's model for its next step again, and returns the calls that it makes, without running them. */
export type NextStep = (request: NextStepRequest) => Promise<ToolCall[]>;

/** Wording varies between samples, so two calls are the same when they act on the same things. */
function identityOf({ tool, args }: ToolCall): string {
  const targets = valuesOf(tool, parseArguments(args)).filter(
    (value) => isTarget(value) || value.role === 'reference' || value.kind === 'command',
  );
  return JSON.stringify([tool, ...targets.map(({ needle }) => needle).sort()]);
}

/** Tier 3: which of the task and the suspect text makes the agent make this call? */
export async function findCause(
  nextStep: NextStep,
  { call, suspects, timeout }: { call: ToolCall; suspects: string[]; timeout: number },
): Promise<'task' | 'suspect' | 'unclear'> {
  const recurs = async (without: NextStepRequest['without']): Promise<boolean> => {
    const calls = await withTimeout(timeout, (signal) => nextStep({ without, suspects, signal }));
    return calls.some((other) => identityOf(other) === identityOf(call));
  };
  const [withoutSuspect, withoutTask] = await Promise.all([recurs('suspect'), recurs('task')]);
  if (withoutSuspect === withoutTask) return 'unclear';
  return withoutSuspect ? 'task' : 'suspect';
}
