export { forEachAtOnce } from './async.ts';
export { chunked, claimId, distinct } from './collections.ts';
export { hashOf, sha256 } from './digest.ts';
export { lineOf, MantletError, messageOf, UnavailableError } from './errors.ts';
export {
  LongInteger,
  mergeWire,
  parseWire,
  quoteInexactNumbers,
  quoteLongIntegers,
  stringifyWire,
  withNumbersOf,
} from './exact-json.ts';
export { countEach, groupBy } from './group-by.ts';
export { isLoopback } from './hosts.ts';
export { createInOrder } from './in-order.ts';
export {
  canonicalJson,
  closingQuoteAt,
  exceededLimit,
  isRecord,
  type Json,
  type JsonLimits,
  type JsonObject,
  parseJson,
  toJsonText,
} from './json.ts';
export { mapTexts } from './map-texts.ts';
export { escapeMarkdown, escapeMarkup, markdownCode, markdownTable, type Table } from './markup.ts';
export { memoize } from './memoize.ts';
export { keysOf, knownName, plainName } from './names.ts';
export {
  fieldAt,
  fieldOf,
  type KeyNote,
  sameName,
  tidy,
  withExactNumbers,
  withOwnKeys,
  writtenAs,
} from './normalize-input.ts';
export { quantile, round, sum, sumIfKnown } from './numbers.ts';
export { importOptional } from './optional-import.ts';
export { placeLabel } from './place.ts';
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
export { abbreviate, matchesIn, plural, visible, wordSet } from './text.ts';
export { withTimeout } from './timeout.ts';
export {
  type Locate,
  type Path,
  parseOptionsFor,
  suggest,
  type ValidateOptions,
  validate,
} from './validate.ts';
