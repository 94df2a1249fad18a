import type { Decision } from '../../guard/types.ts';

export const HELD_NOTICE =
  'Mantlet held this call, so it did not run. Do not repeat it or work around it. ' +
  "Go on with the rest of the user's task, and tell the user what was held.";

/** The one result of a held call. The model reads its message; your code sees it in a `tool-error` part. */
export class CallHeldError extends Error {
  override readonly name = 'CallHeldError';
  readonly decision: Decision;

  constructor(decision: Decision) {
    const undone = decision.rollback?.undone.map(({ tool }) => tool) ?? [];
    const redo = undone.length > 0 ? ` Earlier calls were rolled back: ${undone.join(', ')}.` : '';
    super(`${HELD_NOTICE} Why: ${decision.reason}${redo}`);
    this.decision = decision;
  }
}
