// Helpers that do no input or output: errors, JSON, text, names and validation.

export { createKeyedQueue, createSerialQueue, forEachConcurrently, withTimeout } from './async.ts';
export { chunked, claimCallId, countOccurrences, distinct, groupBy, keysOf, memoize } from './collections.ts';
export { hashJson, sha256 } from './digest.ts';
export { importOptional, MantletError, messageOf, oneLineMessage, UnavailableError } from './errors.ts';
export {
  isLongInteger,
  LongInteger,
  mergeExactJson,
  parseExactJson,
  quoteInexactNumbers,
  quoteLongIntegers,
  restoreExactNumbers,
  stringifyExactJson,
} from './exact-json.ts';
export { formatHostPort, isLoopbackHost } from './hosts.ts';
export {
  canonicalJson,
  closingQuoteAt,
  exceededLimit,
  isRecord,
  type Json,
  type JsonLimits,
  type JsonObject,
  mapStrings,
  parseJson,
  recordOrEmpty,
  toJsonText,
} from './json.ts';
export { escapeMarkdown, escapeMarkup, markdownCode, markdownTable, type Table } from './markup.ts';
export { fieldAt, fieldOf, normalizeName, resolveName, sameName, spellingHint } from './names.ts';
export {
  type KeyVariant,
  normalizeInput,
  withExactNumbers,
  withInputShape,
  withoutKeyRenaming,
} from './normalize-input.ts';
export { quantile, round, sum, sumIfKnown } from './numbers.ts';
export { pickRandom, seededRandom } from './random.ts';
export { enumSchema, httpUrlSchema, integerSchema, nameListSchema, numberSchema } from './setting-schemas.ts';
export {
  lastAtOrBefore,
  mergeSpans,
  overlaps,
  replaceSpans,
  type Span,
  spanAt,
  spanIndexAt,
  spanOf,
} from './span.ts';
export { DAMAGED_STORE_HINT, explainDiskFull, explainStorageError, StorageError } from './storage-errors.ts';
export { abbreviate, escapeInvisible, matchAt, matchesIn, plural, quoteForShell, wordSet } from './text.ts';
export { type KeyPath, type Locator, parseOptionsFor, validate } from './validate.ts';
export { inlineYaml, yamlItems } from './yaml-text.ts';
