// This folder imports nothing but Node, so that `audit init` can copy its build into an image as one file.
export { type OpenAiAgentOptions, openAiAgent } from '../audit/kit/openai-agent.ts';
export { auditHandler, serveAudit } from '../audit/kit/serve-audit.ts';
export type { AuditAction, AuditAgent, AuditAnswer, AuditTask } from '../audit/kit/types.ts';
