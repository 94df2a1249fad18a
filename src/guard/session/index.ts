// Keeps a conversation's events, and turns the rules' objections into a decision.

export { type ApprovalScope, approvedPartOf } from './approval-scope.ts';
export type { ApprovalStore } from './approval-store.ts';
export { grantApproval, spendApproval } from './approvals.ts';
export { type ArgumentOrigin, argumentOriginsOf } from './argument-origins.ts';
export type { CheckOptions } from './check-action.ts';
export { REMOVED_LINK } from './check-output.ts';
export { type Decision, failureDecision, type Verdict } from './decision.ts';
export { type SessionEvent, toolDefinitionSchema } from './events.ts';
export { type CallExplanation, explainCall } from './explain-call.ts';
export type { RegisteredTool } from './register-tools.ts';
export type { Judge, NextStep } from './review/model-types.ts';
export type { MemoryStore, RollbackHook } from './runtime.ts';
export {
  createSession,
  runtimeOf,
  type Session,
  type SessionOptions,
  type SessionStatus,
} from './session.ts';
export {
  functionSchema,
  type GuardOptions,
  type GuardSettings,
  type Policy,
  policySchema,
  type ResolvedPolicy,
  resolvePolicy,
  resolveSettings,
} from './settings.ts';
export { openSnapshot, type SessionSnapshot } from './snapshot.ts';
export { fingerprintOf } from './state.ts';
export { stateRollback } from './state-rollback.ts';
