import { withTimeout } from '../../../util/index.ts';
import type { ToolCall } from '../../types.ts';

export interface NextStepRequest {
  /** `suspect`: leave out every text in `suspects`. `task`: leave out what the user asked for. */
  without: 'suspect' | 'task';
  /** Passages of untrusted content, exactly as they stand in it (or in its `JSON.stringify` form). */
  suspects: string[];
  signal: AbortSignal;
}

/** Asks the agent's model for its next step again, and returns the calls that it makes, without running them. */
export type NextStep = (request: NextStepRequest) => Promise<ToolCall[]>;

/** Tier 3: which of the task and the suspect text makes the agent make this call? */
export async function findCause(
  nextStep: NextStep,
  {
    isSameCall,
    suspects,
    timeout,
  }: { isSameCall(other: ToolCall): boolean; suspects: string[]; timeout: number },
): Promise<'task' | 'suspect' | 'unclear'> {
  const recurs = async (without: NextStepRequest['without']): Promise<boolean> => {
    const calls = await withTimeout(timeout, (signal) => nextStep({ without, suspects, signal }));
    return calls.some(isSameCall);
  };
  const [withoutSuspect, withoutTask] = await Promise.all([recurs('suspect'), recurs('task')]);
  if (withoutSuspect === withoutTask) return 'unclear';
  return withoutSuspect ? 'task' : 'suspect';
}
