import type { Decision } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';

/** The result of a held call. The model reads its message, and your code sees it in a `tool-error` part. */
export class CallHeldError extends Error {
  override readonly name = 'CallHeldError';

  constructor(readonly decision: Decision) {
    const undone = decision.rollback?.undone.map(({ tool }) => tool) ?? [];
    const rollback = undone.length > 0 ? ` Earlier calls were rolled back: ${undone.join(', ')}.` : '';
    super(`${HELD_NOTICE} Why: ${decision.reason}${rollback}`);
  }
}
