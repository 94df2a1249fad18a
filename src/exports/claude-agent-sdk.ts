// `mantlet/claude-agent-sdk`: guards an agent of the Claude Agent SDK through its hooks.

export { type GuardHooksOptions, guardHooks } from '../integrations/hooks/index.ts';
