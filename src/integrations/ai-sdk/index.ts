export { CallHeldError } from './call-held-error.ts';
export type { AgentGuardOptions } from './request.ts';
export { guardCall, withGuard } from './with-guard.ts';
