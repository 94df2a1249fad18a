export { type AgentGuardOptions, CallHeldError } from './request.ts';
export { guardCall, withGuard } from './with-guard.ts';
