export type { ApprovalStore } from './approvals.ts';
export { CONSEQUENCES, type Consequence } from './call/consequence.ts';
export { type InferredTool, inferTool, parameterNames } from './call/infer-tool.ts';
export { parseArguments, readCall } from './call/parse-call.ts';
export { readOperations } from './call/read-operations.ts';
export type { RealPath } from './call/resolve-path.ts';
export { highestTier } from './call/tier.ts';
export { Workspace } from './call/workspace.ts';
export type { Classifier } from './content/classifier.ts';
export { findUntrustedParts, markUntrusted } from './content/untrusted-parts.ts';
export { createGuard, type Guard, settingsOf } from './create-guard.ts';
export { ARGUMENT_LIMITS, CONTENT_LIMITS } from './limits.ts';
export { matchesWildcard } from './policy/match.ts';
export {
  type ArgumentLimits,
  type Policy,
  policySchema,
  type SettledPolicy,
  settlePolicy,
} from './policy/schema.ts';
export type { RuleId } from './rules/rule.ts';
export type { NextStep } from './rules/verify/counterfactual.ts';
export type { Judge } from './rules/verify/judge.ts';
export { grantApproval, spendApproval } from './session/approve.ts';
export type { CheckOptions } from './session/check-action.ts';
export { REMOVED_LINK } from './session/check-output.ts';
export { closedTiers } from './session/correct/health.ts';
export { type RollbackHook, stateRollback } from './session/correct/hooks.ts';
export { failed } from './session/decision.ts';
export { type SessionEvent, toolDefinitionSchema } from './session/events.ts';
export { fingerprintOf } from './session/fingerprint.ts';
export type { MemoryStore } from './session/memory/store.ts';
export type { RegisteredTool } from './session/register-tools.ts';
export { runtimeOf, type Session, type SessionOptions, type SessionStatus } from './session/session.ts';
export type { SessionSnapshot } from './session/snapshot.ts';
export { functionSchema, type GuardOptions } from './settings.ts';
export { parseLink } from './text/addresses.ts';
export { findSureSecrets } from './text/secrets.ts';
export {
  type ContextInput,
  type Decision,
  type Evidence,
  type FilterResult,
  type Finding,
  MODES,
  type Mode,
  type Origin,
  RISK_TIERS,
  type RiskTier,
  SOURCES,
  type Source,
  type ToolCall,
  type ToolDefinition,
  type Verdict,
} from './types.ts';
