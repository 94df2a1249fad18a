// This folder imports nothing but Node, so that `audit init` can copy its build into an image as one file.
export { type OpenAiAgentOptions, openAiAgent } from './openai-agent.ts';
export { auditHandler, serveAudit } from './serve-audit.ts';
export type { AuditAction, AuditAgent, AuditAnswer, AuditTask } from './types.ts';
