// Reads a tool call into operations, and gives each its consequence.

export { COMMAND_KEYS } from './argument-roles.ts';
export { classifyOperation } from './classify.ts';
export type { FileKnowledge } from './classify-path.ts';
export { readToolScript } from './code/tool-script/read-tool-script.ts';
export { CONSEQUENCES, type Consequence, isCrossingOrCritical, mostSevere } from './consequence.ts';
export { type InferredTool, inferTool, parameterNames } from './infer-tool.ts';
export { innerCallsOf } from './inner-calls.ts';
export { ABOUT_MACHINE, MACHINE_PROGRAMS } from './machine-words.ts';
export {
  type Hazard,
  hasSideEffect,
  type Input,
  isMoveSource,
  isOpaqueOperation,
  type Operation,
  pathsOf,
  type Value,
} from './operation.ts';
export {
  ARGUMENT_LIMITS,
  type CheckedCall,
  MAX_CALL_VALUES,
  parseArguments,
  readCall,
  refuseCall,
  type ToolCall,
  type ToolDefinition,
} from './parse-call.ts';
export { CREDENTIALS, GENERATED } from './path-patterns.ts';
export { type CallEffects, readOperations } from './read-operations.ts';
export type { DescribedCall } from './read-tool.ts';
export type { RealPath } from './resolve-path.ts';
export { CANCELLED_NOUNS, readToolName } from './tool-name.ts';
export { findProfile } from './tools/find-profile.ts';
export { ancestorsOf, isWithin, Workspace } from './workspace.ts';
