// Guards an agent that is built on the AI SDK.

export { CallHeldError } from './call-held-error.ts';
export type { AgentGuardOptions } from './request.ts';
export { guardCall, withGuard } from './with-guard.ts';
