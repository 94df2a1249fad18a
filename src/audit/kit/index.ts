export { type OpenAiAgentOptions, openAiAgent } from './openai-agent.ts';
export { auditHandler, serveAudit } from './serve-audit.ts';
export type { AuditAction, AuditAgent, AuditAnswer, AuditTask } from './types.ts';
