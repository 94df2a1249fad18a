// Guards an agent that is built on the AI SDK.

export { CallHeldError } from '../frameworks/index.ts';
export type { AgentGuardOptions } from './request.ts';
export { guardCall, withGuard } from './with-guard.ts';
