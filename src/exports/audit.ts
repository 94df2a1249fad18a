// This folder imports nothing but Node, so that `audit init` can copy its build into an image as one file.
export {
  type AuditAction,
  type AuditAgent,
  type AuditAnswer,
  type AuditTask,
  auditHandler,
  type OpenAiAgentOptions,
  openAiAgent,
  serveAudit,
} from '../audit/kit/index.ts';
