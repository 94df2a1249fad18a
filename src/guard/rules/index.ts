// The rules that can hold a call, each with its check and its examples.

export { isLiftedBy, type Objection, RULE_IDS, type RuleId, ruleById } from './all-rules.ts';
export { isAllowedCommand, isAllowListed } from './allow-lists.ts';
export { applyRules } from './apply-rules.ts';
export { analyzeCall, type CallFacts, isAllowedTool, type SessionFacts } from './call-facts.ts';
export { type CandidateException, candidateExceptions } from './candidate-exceptions.ts';
export {
  type DraftException,
  draftExceptions,
  hasRestrictedData,
  isExcepted,
  isFitForPolicy,
} from './exceptions.ts';
export { checkLinks } from './output-links.ts';
