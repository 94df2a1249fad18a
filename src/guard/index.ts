export { MantletError } from '../util/errors.ts';
export type { ApprovalStore } from './approvals.ts';
export { type RollbackHook, stateRollback } from './correct/hooks.ts';
export { createGuard, type Guard } from './create-guard.ts';
export type { Classifier } from './inform/classifier.ts';
export { markUntrusted } from './inform/untrusted-parts.ts';
export type { MemoryStore } from './memory/store.ts';
export type { Consequence } from './operations/consequence.ts';
export type { Policy } from './policy/schema.ts';
export type { RuleId } from './rules/rule.ts';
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
export type { NextStep } from './verify/counterfactual.ts';
export type { Judge } from './verify/judge.ts';
