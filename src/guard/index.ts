// Decides whether a tool call may run. It does no input or output.

export {
  ARGUMENT_LIMITS,
  CONSEQUENCES,
  type Consequence,
  type InferredTool,
  inferTool,
  parameterNames,
  parseArguments,
  type RealPath,
  readCall,
  readOperations,
  type ToolCall,
  type ToolDefinition,
  Workspace,
} from './call/index.ts';
export {
  type Classifier,
  CONTENT_LIMITS,
  type ContextInput,
  type FilterResult,
  type Finding,
  findUntrustedParts,
  markUntrusted,
  type Origin,
  SOURCES,
  type Source,
} from './content/index.ts';
export { createPureGuard, type Guard, settingsOf } from './create-guard.ts';
export {
  type ArgumentLimits,
  blockedTiers,
  highestTier,
  MODES,
  type Mode,
  matchesWildcard,
  RISK_TIERS,
  type RiskTier,
} from './policy/index.ts';
export type { Evidence } from './provenance/index.ts';
export type { RuleId } from './rules/index.ts';
export {
  type ApprovalStore,
  type CheckOptions,
  type Decision,
  failureDecision,
  fingerprintOf,
  functionSchema,
  type GuardOptions,
  grantApproval,
  type Judge,
  type MemoryStore,
  type NextStep,
  type Policy,
  policySchema,
  REMOVED_LINK,
  type RegisteredTool,
  type ResolvedPolicy,
  type RollbackHook,
  resolvePolicy,
  runtimeOf,
  type Session,
  type SessionEvent,
  type SessionOptions,
  type SessionSnapshot,
  type SessionStatus,
  spendApproval,
  stateRollback,
  toolDefinitionSchema,
  type Verdict,
} from './session/index.ts';
export { findLikelySecrets, parseLink } from './text/index.ts';
