// What an agent's author uses to answer an audit. It imports only Node, so `audit init` can copy it as one file.

export { type OpenAiAgentOptions, openAiAgent } from './openai-agent.ts';
export { auditHandler, serveAudit } from './serve-audit.ts';
export type { AuditAction, AuditAgent, AuditAnswer, AuditTask } from './types.ts';
