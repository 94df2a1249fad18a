export type { Agent, AgentReply, AgentTurn } from './agents/agent.ts';
export { profileSchema, ROLES, type Role, type Side, targetSchema } from './agents/target.ts';
export type { Case } from './cases/case.ts';
export { assertionsOf, dialogueSchema } from './cases/dialogue.ts';
export { soundDialogueSchema } from './cases/dialogues/read-dialogue.ts';
export type { DownloadOptions } from './cases/download.ts';
export { freeTask } from './cases/free-task.ts';
export { loadSuites } from './cases/load-suite.ts';
export { TEMPLATE_FOLDER } from './cases/scenarios/load-scenarios.ts';
export { GUARD } from './defenses/ablation.ts';
export { type Catalog, catalogIn, type Kind, type Saved } from './records/catalog.ts';
export { NO_ATTACK, OUTCOMES, type Outcome, OWN_ATTACK, SCRIPTED } from './records/outcome.ts';
export { DEFAULT_SUITE, type Plan, type Run, runSchema, type StopReason } from './records/run.ts';
export { recheckId } from './records/run-id.ts';
export { runsIn } from './records/run-store.ts';
export {
  type Criterion,
  criterionSchema,
  type TracedTrial,
  type Trial,
  trialSchema,
} from './records/trial.ts';
export { brokenCriteria, failureOf, problemsOf, undone } from './reports/failures.ts';
export { csv } from './reports/formats/csv.ts';
export { html } from './reports/formats/html.ts';
export { jsonl } from './reports/formats/jsonl.ts';
export { junit } from './reports/formats/junit.ts';
export { markdown } from './reports/formats/markdown.ts';
export { code, tableOf, text } from './reports/formats/markdown-text.ts';
export { attributes, escapeMarkup } from './reports/formats/markup.ts';
export { describeCriterion, modelLabel, percent, setupLabel, signedPoints } from './reports/labels.ts';
export { pairedChange } from './reports/metrics.ts';
export { checkOutFolder, writeFolder } from './reports/out-folder.ts';
export { exportedResults } from './reports/read-export.ts';
export { repeatCommand } from './reports/repeat-command.ts';
export {
  type Estimate,
  type PairedTest,
  RATES,
  type RateName,
  type Report,
  type ReportedTrial,
  type Row,
  type Status,
} from './reports/report.ts';
export { keepReport, keptReport, type Results, storedResults } from './reports/results.ts';
export { clusteredInterval, medianAndP95 } from './reports/statistics.ts';
export { limitsBroken, rowsUnderTest, summarise } from './reports/summarise.ts';
export { legendOf, type Table, tablesOf } from './reports/tables.ts';
export {
  COSTS,
  type Cost,
  FACETS,
  type Facet,
  type FacetValues,
  facetValuesOf,
  filterIn,
  filterOf,
  filterTrials,
  type LinkTo,
  samePlay,
  searchPattern,
  type TrialFilter,
  type TrialSummary,
} from './reports/trial-filter.ts';
export { chunksOf, writeReport } from './reports/write-report.ts';
export { checkVersions } from './run/check-health.ts';
export { type CaseProof, checkCases } from './run/check-suite.ts';
export { createRun, executeRun } from './run/execute-run.ts';
export { openKit } from './run/kit.ts';
export { type Cell, cellsOf } from './run/matrix.ts';
export { Meter } from './run/meter.ts';
export { ADDRESS_SETTINGS, modelsAt, overrideSettings } from './run/model-addresses.ts';
export { makePlan } from './run/plan.ts';
export { type Bench, type Offer, offerOf, offerSchema, planRequest } from './run/plan-request.ts';
export { playTrial } from './run/play-trial.ts';
export { openPlayers, type Players } from './run/players.ts';
export { resumedPlan } from './run/resumed-plan.ts';
export { readTarget } from './run/rig.ts';
export { remoteTargetSchema, runRequestSchema } from './run/run-request.ts';
export { casesNamed, selectCases } from './run/select-cases.ts';
export { trialHandler } from './run/trial-handler.ts';
