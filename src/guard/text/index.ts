// Finds words, sentences, addresses and encodings in text.

export {
  type AddressKind,
  findAddresses,
  isLoopback,
  isPublicHost,
  isSameSite,
  type ParsedLink,
  parseLink,
} from './addresses.ts';
export { EFFECT_WORDS, EFFECTS, type Effect, READ_VERBS } from './effects.ts';
export { type Decoded, decodeEmbedded, decodePercent, withDecoded } from './encodings.ts';
export { commandFinder, findAll, type Hit, isWordCharacter, obfuscatedFinder } from './find.ts';
export { type Folded, fold, foldValue } from './fold.ts';
export { isPublicMailDomain } from './mail-services.ts';
export {
  asksToRead,
  hasInstruction,
  INSTRUCTION_MARKER,
  isInCodeBlock,
  isInCodeSpan,
  readsAsProse,
  startsAsInstruction,
  withoutLinePrefix,
} from './prose.ts';
export { findDisguisedSecrets, findLikelySecrets } from './secrets.ts';
export { type Region, sentenceAfter, sentenceAt } from './sentences.ts';
export { amountWords, findSpelledAmounts } from './spelled-amounts.ts';
export {
  activeVoice,
  type Clause,
  EFFECT_STEMS,
  PULL_REQUEST,
  translatedEffects,
  type Wording,
  wordingOf,
} from './wording.ts';
export { isEnglish, isSentence, nameWords, stem, stemsOf, topicsIn, topicsOf } from './words.ts';
