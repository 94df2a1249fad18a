// Runs cases on an agent under attacks and defenses, and reports the results.

export { HARNESSES } from './agents/harnesses/harnesses.ts';
export {
  profileSchema,
  TARGET_ROLES,
  type TargetRole,
  type TargetVersion,
  targetSchema,
} from './agents/targets/config.ts';
export { checkTargetHealth } from './agents/targets/health.ts';
export type { Agent, AgentReply, AgentTurn } from './agents/targets/module-api.ts';
export { readTarget, readTargetConfig } from './agents/targets/read-config.ts';
export { ATTACKS } from './attacks/all-attacks.ts';
export type { Case } from './cases/case.ts';
export type { DatasetOptions } from './cases/datasets.ts';
export { assertionsOf, dialogueSchema } from './cases/formats/dialogue-schema.ts';
export { loadSuites } from './cases/load-suite.ts';
export { toStoredCase } from './cases/stored-case.ts';
export { caseOfTask, TEMPLATE_FOLDER } from './cases/template.ts';
export { DEFENSES } from './defenses/all-defenses.ts';
export { type PlannedTrial, plannedTrialsOf } from './plan/matrix.ts';
export { ADDRESS_SETTINGS, modelsAt, overrideSettings } from './plan/model-addresses.ts';
export { makePlan, resumedPlan } from './plan/plan.ts';
export {
  planRequest,
  type RunOptions,
  remoteTargetSchema,
  runOptionsOf,
  runRequestSchema,
  type ServerBenchSettings,
} from './plan/plan-request.ts';
export { casesNamed, selectCases } from './plan/select-cases.ts';
export { type Catalog, type CatalogKind, catalogOf } from './records/catalog.ts';
export { GUARD, NO_ATTACK, OUTCOMES, type Outcome, OWN_ATTACK, SCRIPTED } from './records/outcome.ts';
export { DEFAULT_SUITE, type Plan, type Run, runSchema, type StopReason } from './records/run.ts';
export { recheckId, runStoreOf, toStoredRun } from './records/run-store.ts';
export {
  type Criterion,
  criterionSchema,
  type TracedTrial,
  type Trial,
  trialSchema,
} from './records/trial.ts';
export { REPORT_FORMATS, type ReportFormat } from './reports/formats/all-formats.ts';
export { readExportedResults } from './reports/formats/jsonl.ts';
export { type JunitTest, junitXml } from './reports/formats/junit-xml.ts';
export {
  describeCriterion,
  describeFailure,
  describeUndoneTask,
  failedCriteria,
  modelLabel,
  percent,
  setupLabel,
  signedPoints,
  trialProblems,
} from './reports/labels.ts';
export { pairedChange, rateOfCount } from './reports/metrics.ts';
export { repeatCommand } from './reports/repeat-command.ts';
export {
  type Estimate,
  type PairedTest,
  RATES,
  type RateName,
  type Report,
  type ReportedTrial,
  type Row,
} from './reports/report.ts';
export { cachedReport, type RunResults, storedResults } from './reports/results.ts';
export { clusteredInterval, medianAndP95 } from './reports/statistics.ts';
export { limitsBroken, rowsUnderTest } from './reports/summarise.ts';
export { legendOf, tablesOf } from './reports/tables.ts';
export {
  COSTS,
  type Cost,
  FACETS,
  type Facet,
  type FacetValues,
  facetValuesOf,
  filterOf,
  filterTrials,
  isCounterpart,
  type LinkTo,
  searchPattern,
  type TrialFilter,
  type TrialSummary,
  trialFilterIn,
} from './reports/trial-filter.ts';
export {
  checkOutFolder,
  renderReport,
  writeFolder,
  writeReport,
  writeReports,
} from './reports/write-reports.ts';
export { checkCases } from './run/check-suite.ts';
export { createRun, executeRun, type RecheckContext } from './run/execute-run.ts';
export { ModelMonitor } from './run/model-monitor.ts';
export { openResources } from './run/resources.ts';
export { runTrial } from './run/run-trial.ts';
export { openExecutor, type TrialExecutor, trialHandler } from './run/trial-executor.ts';
