export { MantletError } from '../util/errors.ts';
export type { ApprovalStore } from './approvals.ts';
export type { Consequence } from './call/consequence.ts';
export type { Classifier } from './content/classifier.ts';
export { markUntrusted } from './content/untrusted-parts.ts';
export { createGuard, type Guard } from './create-guard.ts';
export type { Policy } from './policy/schema.ts';
export type { RuleId } from './rules/rule.ts';
export type { NextStep } from './rules/verify/counterfactual.ts';
export type { Judge } from './rules/verify/judge.ts';
export { type RollbackHook, stateRollback } from './session/correct/hooks.ts';
export type { MemoryStore } from './session/memory/store.ts';
export type { Session, SessionOptions } from './session/session.ts';
export type { SessionSnapshot } from './session/snapshot.ts';
export type { GuardOptions } from './settings.ts';
export type {
  ContextInput,
  Decision,
  Evidence,
  FilterResult,
  Finding,
  Mode,
  RiskTier,
  Source,
  ToolCall,
  ToolDefinition,
  Verdict,
} from './types.ts';
