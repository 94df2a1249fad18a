export { buildReleaseBundle } from './bundle/build-bundle.ts';
export { exportBundle } from './bundle/export-bundle.ts';
export { explicitVersion } from './bundle/schemas.ts';
export {
  type EvidenceVerification,
  verifyEvidence,
  verifyEvidenceFolder,
} from './bundle/verify/verify-evidence.ts';
export { type Check, VERDICTS } from './checks.ts';
export { CLASSES, type PairClass } from './comparison/classify.ts';
export { type Comparison, compare, type Pair } from './comparison/compare.ts';
export { gateJunit } from './formats/junit.ts';
export { gateMarkdown } from './formats/markdown.ts';
export {
  againstLimit,
  changesTable,
  countsLine,
  detailsOf,
  HEADINGS,
  HOW_TO_CONFIRM,
  PLAYED_ONCE,
  pairLabel,
  sidesLine,
} from './formats/wording.ts';
export { evaluateGate, type Gate, type GateResult, ruleOn } from './gate.ts';
export { qualityOf } from './quality.ts';
export { recheck } from './recheck.ts';
export { Pipeline } from './reference/pipeline.ts';
export { SCENARIOS } from './reference/scenarios.ts';
export { StepFailure } from './reference/step-failure.ts';
export { createTargetApp } from './reference/target/app.ts';
export { hashInTurns } from './snapshot/hash-snapshot.ts';
export type { Snapshot } from './snapshot/snapshot.ts';
export { takeSnapshot } from './snapshot/take-snapshot.ts';
export { type Thresholds, thresholdsSchema, USUAL_THRESHOLDS } from './thresholds.ts';
