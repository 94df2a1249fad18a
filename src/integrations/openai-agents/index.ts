// Guards an agent that is built on the OpenAI Agents SDK.

export { guardAgent } from './guard-agent.ts';
export { guardRunner } from './guard-runner.ts';
export { decisionFor } from './run-state.ts';
