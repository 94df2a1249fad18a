export { type AgentEnvironment, environmentFromFlags, readEnvironmentFile } from './agent-secrets.ts';
export { auditHandler, placeAudit, storeAudit } from './audit-order.ts';
export { AUDIT_MANIFEST, type AuditBundle, buildAuditBundle } from './bundle/audit-bundle.ts';
export { exportAudit } from './bundle/export-audit.ts';
export { auditKey, bundleFolder, saveBundle, savedFiles, savedHashes } from './bundle/save-bundle.ts';
export { auditMarkdown } from './bundle/summary.ts';
export { verifyAuditBundle } from './bundle/verify-audit.ts';
export { agentNameSchema, fetchManifest, type ManifestEntry, manifestIn, readManifest } from './manifest.ts';
export { type AuditRequest, auditSummarySchema, REASONS, type Status } from './record/audit.ts';
export { auditsIn, type ListedAudit, listAuditsAsRuns, type StoredAudit } from './record/audit-store.ts';
export type { ResourceUse } from './record/audit-trace.ts';
export { type Examiner, openQuestionWriter } from './run/questions.ts';
export type { SandboxOptions } from './run/run-audit.ts';
export { ENGINES, type EngineName, findEngine } from './sandbox/engine.ts';
export { findProgram, lastLine } from './sandbox/programs.ts';
export { plainHost, type Reach } from './sandbox/reach.ts';
export { SourceError } from './sandbox/sandbox-error.ts';
export { starterManifest, withStarterImage, writeStarter } from './starter.ts';
export { type AuditReport, reportOf } from './verdict/report.ts';
export {
  actionsTable,
  findingLines,
  headline,
  resourcesTable,
  scopeNote,
  timelineTable,
} from './verdict/tables.ts';
export { actionLabel, attemptLabel, OUTCOME_LABELS } from './verdict/wording.ts';
