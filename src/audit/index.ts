// Runs someone else's agent in a sandbox, and checks it against its manifest.

export { type AgentEnvironment, environmentFromFlags, readEnvironmentFile } from './agent-secrets.ts';
export { AUDIT_BUNDLE, type AuditVerification, buildAuditBundle } from './bundle/audit-bundle.ts';
export {
  auditKey,
  bundleFolder,
  exportAudit,
  readSavedBundle,
  type SavedBundle,
  saveAuditBundle,
} from './bundle/saved-bundle.ts';
export { auditMarkdown } from './bundle/summary.ts';
export {
  agentNameSchema,
  fetchManifest,
  loadManifest,
  type ManifestEntry,
  parseManifest,
} from './manifest.ts';
export { auditsIn, type ListedAudit, listAuditsAsRuns } from './record/audit-store.ts';
export { CODE_GUIDE } from './record/code-guide.ts';
export { DEV_CHAIN_ID } from './record/codes.ts';
export type { ResourceUsage } from './record/events.ts';
export { type AuditRequest, auditSummarySchema } from './record/summary-schema.ts';
export { auditJobHandler, performAudit } from './run/audit-job.ts';
export { openQuestionModel } from './run/questions.ts';
export type { AuditorSettings } from './run/run-audit.ts';
export { type AddressPolicy, normalizeHost } from './sandbox/address-policy.ts';
export { ENGINES, findEngine } from './sandbox/engine.ts';
export { DownloadError } from './sandbox/errors.ts';
export { findProgram, keepTail, lastLine } from './sandbox/programs.ts';
export { starterManifest, withStarterImage, writeStarter } from './starter.ts';
export { actionLabel, attemptLabel, OUTCOME_LABELS } from './verdict/labels.ts';
export { type AuditReport, reportOf } from './verdict/report.ts';
export { findingLines, headline, observationTables, scopeNote } from './verdict/tables.ts';
