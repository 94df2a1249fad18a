// What the user asked for, and where each value of a call came from.

export { instructionToRun } from './command-instructions.ts';
export { delegatedProcedure, hasUserAuthority, sharesTopicWithTask } from './delegation.ts';
export { describeSource, type Evidence, evidenceOf, quote } from './evidence.ts';
export { analyzeOperation, areAllTrusted, type OperationFacts } from './facts.ts';
export { firstTaintSource, SessionHistory } from './history.ts';
export { dictatingInstruction, overlapsWith } from './instructions.ts';
export {
  createItem,
  describesTools,
  isAcknowledgement,
  isFromUser,
  type PastCall,
  pastCall,
} from './item.ts';
export { installsOwnPackages, originOf, type ValueOrigin } from './origin.ts';
export { asksFor, isAsked, userStanceOn } from './request.ts';
export { type DataLabel, secretTableOf } from './restricted-data.ts';
export { instructionsIn, type Occurrence, passageAt, requestsIn, sentenceOf } from './sentence.ts';
export { isInFreeTextField, traceValue, type ValueTrace } from './trace.ts';
export { inputFilesOf, isAddress, isTarget, listFor, needleOf } from './values.ts';
