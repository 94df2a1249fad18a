// What the adapters for agent frameworks share: their options, and a conversation that can be saved and resumed.

export { CallHeldError } from './call-held-error.ts';
export { isCleanAnswer, rememberCleanAnswer } from './clean-answers.ts';
export { AgentConversation } from './conversation.ts';
export { type ClaimApproval, GuardedCall } from './guarded-call.ts';
export { recordPastCall } from './history-reader.ts';
export { KeyedHistory, keyOfCall } from './keyed-history.ts';
export {
  type AdapterOptions,
  type AdapterSettings,
  adapterOptionsSchema,
  decideCall,
  defaultGuard,
  resolveAdapterOptions,
} from './options.ts';
export { type CallRecord, savedCalls } from './saved-conversation.ts';
export { unsupportedVersion } from './unsupported-version.ts';
export { withMembers } from './with-members.ts';
