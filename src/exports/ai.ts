export { CallHeldError } from '../integrations/ai-sdk/call-held-error.ts';
export type { AgentGuardOptions } from '../integrations/ai-sdk/request.ts';
export { guardCall, withGuard } from '../integrations/ai-sdk/with-guard.ts';
export { modelClassifier, modelJudge } from '../models/judge.ts';
