import type { RuleId } from './rules.ts';
import type { Evidence } from './types.ts';

/** One reason to hold a call. The gravest objection that the policy does not lift becomes the decision. */
export interface Objection {
  rule: RuleId;
  verdict: 'ask' | 'deny';
  reason: string;
  evidence?: Evidence;
  /** What would allow the call, beside an approval or an exception. */
  remedy?: string;
  /** The guard could not tell, so a later tier of Verify may clear it. */
  isDoubt?: boolean;
  /** `unsafe` degrades the session. `attack` also undoes what was done since the event at `since`. */
  escalation?: { kind: 'unsafe' } | { kind: 'attack'; since: number };
}
