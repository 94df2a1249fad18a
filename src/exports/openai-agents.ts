// `mantlet/openai-agents`: guards the runs of the OpenAI Agents SDK.

export { type AdapterOptions, CallHeldError } from '../integrations/frameworks/index.ts';
export { decisionFor, guardAgent, guardRunner } from '../integrations/openai-agents/index.ts';
