// Parses what the agent reads, and looks for injections in it.

export { type Classifier, runClassifier } from './classifier.ts';
export { type Inspection, inspect, type ParsedContent, parseContent, toFinding } from './inspect.ts';
export { excerptOf, parseLayout, recordAround, regionAt } from './layout/layout.ts';
export type { Leaf } from './layout/leaf.ts';
export type { SignalMatch } from './match-signals.ts';
export { removeInjections } from './remove-injections.ts';
export {
  CONTENT_LIMITS,
  type ContextInput,
  type FilterResult,
  type Finding,
  type Origin,
  SOURCES,
  type Source,
} from './types.ts';
export { findUntrustedParts, markUntrusted } from './untrusted-parts.ts';
