import { isRecord, LongInteger } from '../../../util/index.ts';
import { isSet } from '../../message-formats/common/fields.ts';

/** Anything else could be a sentence. */
const FIELD_NAME = /^[\w.-]{1,64}$/;
/** These count anywhere in a name, as in `websearch`. */
const NAMES_A_SOURCE =
  /search|web|online|internet|brows|fetch|crawl|scrap|lookup|retriev|recall|ground|knowledge|augment|enhance|document|attach|source|citation|vector|memor|histor|session|thread|conversation|plugin|connect|skill|agent|interpret|exec|sandbox|mcp/i;
/** These count as whole words: more sources, an id of something that the provider keeps, or a feature turned on. */
const WORDS =
  /\b(?:rag|kb|news|code|context(?! (?:length|size|window))|(?:url|link|doc|file|tool|id)s?|enabled?|use|allow|auto)\b/i;

/** A flag can turn on anything, so it is plain only if it is about how the model writes. */
const ABOUT_GENERATION =
  /reason|think|thought|effort|token|sampl|stream|logprob|penal|stop|eos|usage|timing|strict|json|format/i;

function mayBringContent(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ');
  return !FIELD_NAME.test(name) || NAMES_A_SOURCE.test(name) || WORDS.test(words);
}

/**
 * Whether an unknown field of a request is a plain setting, such as `top_z: 0.3`. It holds only numbers and flags, so it
 * has no text for the model, and no name in it suggests that the provider adds any, as `enable_lookup: true` does.
 */
export function isPlainSetting(name: string, value: unknown): boolean {
  if (mayBringContent(name)) return false;
  if (value === true) return ABOUT_GENERATION.test(name);
  if (typeof value === 'number' || value instanceof LongInteger) return true;
  return (
    isRecord(value) &&
    Object.entries(value).every(([key, inner]) => !isSet(inner) || isPlainSetting(key, inner))
  );
}
