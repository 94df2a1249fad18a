export { createInOrder, forEachAtOnce, withTimeout } from './async.ts';
export { chunked, claimId, countEach, distinct, groupBy, keysOf, memoize } from './collections.ts';
export { hashOf, sha256 } from './digest.ts';
export { importOptional, lineOf, MantletError, messageOf, UnavailableError } from './errors.ts';
export {
  isLongInteger,
  LongInteger,
  mergeWire,
  parseWire,
  quoteInexactNumbers,
  quoteLongIntegers,
  stringifyWire,
  withNumbersOf,
} from './exact-json.ts';
export { isLoopback, placeLabel } from './hosts.ts';
export {
  canonicalJson,
  closingQuoteAt,
  exceededLimit,
  isRecord,
  type Json,
  type JsonLimits,
  type JsonObject,
  mapTexts,
  parseJson,
  toJsonText,
} from './json.ts';
export { escapeMarkdown, escapeMarkup, markdownCode, markdownTable, type Table } from './markup.ts';
export { fieldAt, fieldOf, knownName, plainName, sameName, suggest } from './names.ts';
export { type KeyVariant, tidy, withExactNumbers, withOwnKeys, writtenAs } from './normalize-input.ts';
export { quantile, round, sum, sumIfKnown } from './numbers.ts';
export { pick, seededRandom } from './random.ts';
export { names, numberSchema, oneOf, url, whole } from './setting-schemas.ts';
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
export { DAMAGED_HINT, fullDiskFault, StorageError, storageFault } from './storage-errors.ts';
export { abbreviate, matchAt, matchesIn, plural, visible, wordSet } from './text.ts';
export { type Locate, type Path, parseOptionsFor, validate } from './validate.ts';
