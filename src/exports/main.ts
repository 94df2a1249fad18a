import { createPureGuard, type Guard, type GuardOptions } from '../guard/index.ts';
import { realPath } from '../integrations/file-system/index.ts';

// The package's main entry. The guard itself does no input or output, so it is given the file system here.

export {
  type ApprovalStore,
  type Classifier,
  type Consequence,
  type ContextInput,
  type Decision,
  type Evidence,
  type FilterResult,
  type Finding,
  type Guard,
  type GuardOptions,
  type Judge,
  type MemoryStore,
  type Mode,
  markUntrusted,
  type NextStep,
  type Policy,
  type RiskTier,
  type RollbackHook,
  type RuleId,
  type Session,
  type SessionOptions,
  type SessionSnapshot,
  type Source,
  stateRollback,
  type ToolCall,
  type ToolDefinition,
  type Verdict,
} from '../guard/index.ts';
export { MantletError } from '../util/index.ts';

export function createGuard(options: GuardOptions = {}): Guard {
  return createPureGuard({ ...options, realPath: options?.realPath ?? realPath });
}
