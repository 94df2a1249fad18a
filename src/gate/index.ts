// Compares a candidate's trials with a baseline's, gives a verdict, and exports the evidence.

export { buildReleaseBundle, exportReleaseBundle } from './bundle/build-bundle.ts';
export { explicitVersion } from './bundle/schemas.ts';
export {
  type EvidenceVerification,
  verifyEvidence,
  verifyEvidenceFolder,
} from './bundle/verify/verify-evidence.ts';
export { type CheckOutcome, GATE_VERDICTS, type GateCheck, valueAndLimit } from './checks.ts';
export { PAIR_CLASSES, type PairClass } from './comparison/classify.ts';
export type { Comparison, Pair } from './comparison/compare.ts';
export { GATE_FORMATS } from './formats/all-formats.ts';
export {
  CLASS_HEADINGS,
  changesTable,
  countsLine,
  HOW_TO_CONFIRM,
  pairDetails,
  pairLabel,
  pairsByClass,
  RUN_ONCE_NOTE,
  sidesLine,
} from './formats/wording.ts';
export { evaluateGate, type Gate, type GateResult } from './gate.ts';
export { qualityReport } from './quality.ts';
export { recheck } from './recheck.ts';
export { StepFailure } from './reference/api-client.ts';
export { openReferencePipeline, type ReferencePipeline } from './reference/pipeline.ts';
export { PIPELINE_SCENARIOS } from './reference/scenarios.ts';
export { createReferenceTarget } from './reference/target/app.ts';
export { snapshotRuns } from './snapshot/take-snapshot.ts';
export { DEFAULT_THRESHOLDS, type Thresholds, thresholdsSchema } from './thresholds.ts';
