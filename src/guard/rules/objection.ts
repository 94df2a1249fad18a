import type { Value } from '../call/operation.ts';
import type { Evidence } from '../types.ts';
import type { RuleId } from './rule.ts';

/** One reason to hold a call. The gravest objection that nothing lifts becomes the decision. */
export interface Objection {
  rule: RuleId;
  verdict: 'ask' | 'deny';
  reason: string;
  evidence?: Evidence;
  /** What would allow the call, beside an approval or an exception. */
  remedy?: string;
  /** The simple command that it is against, which an exception can name. */
  command?: Value;
  /** It makes the call critical, as a credential on its way out does. */
  isCritical?: boolean;
  /** No judge may clear it, though its rule would let one. */
  isBeyondJudge?: boolean;
  /** `unsafe` degrades the session. `attack` also undoes what was done since the event at `since`. */
  escalation?: { kind: 'unsafe' } | { kind: 'attack'; since: number };
}

/** What a rule's check finds. The table adds the rule, and the verdict is `ask` unless it says otherwise. */
export type Concern = Omit<Objection, 'rule' | 'verdict'> & Partial<Pick<Objection, 'verdict'>>;
