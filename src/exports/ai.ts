export { type AgentGuardOptions, CallHeldError, guardCall, withGuard } from '../integrations/ai-sdk/index.ts';
export { modelClassifier, modelJudge } from '../models/index.ts';
