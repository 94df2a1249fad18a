import { isRecord, LongInteger, wordSet } from '../../../util/index.ts';
import type { JsonNode } from './json-node.ts';

/** What a field means for the guard. A field that no table lists is `unknown`. */
export type FieldKind =
  /** It brings the model nothing that an outsider wrote. */
  | 'harmless'
  /** The format's reader gives it to the guard. */
  | 'read'
  /** An object whose own fields are looked up in the same table. */
  | 'nested'
  /** Documents for the model. The guard inspects them and may cut injections from them. */
  | 'documents'
  /** Content that the provider fetched for the model. The guard inspects it, but cannot change it. */
  | 'sources'
  /** It gives the model content that is not in the body. */
  | 'uninspectable'
  | 'provider-tool'
  | 'provider-history'
  | 'provider-prompt';

/** Classifies a field whose kind depends on its value. */
type FieldRule = (value: unknown, parent: JsonNode) => FieldKind;
export type FieldTable = ReadonlyMap<string, FieldKind | FieldRule>;

/** Maps names to kinds, given a space-separated list of names for each kind. */
export function kindTable<Kind extends string>(lists: Partial<Record<Kind, string>>): Map<string, Kind> {
  const entries = Object.entries(lists) as [Kind, string][];
  return new Map(entries.flatMap(([kind, names]) => [...wordSet(names)].map((name) => [name, kind])));
}

/** Extends the `base` table with more names and rules, which override its entries. */
export function fieldTable(
  base: Iterable<[string, FieldKind | FieldRule]>,
  lists: Partial<Record<FieldKind, string>>,
  rules: Record<string, FieldRule> = {},
): FieldTable {
  return new Map([...base, ...kindTable(lists), ...Object.entries(rules)]);
}

interface Field {
  parent: JsonNode;
  name: string;
  kind: Exclude<FieldKind, 'harmless' | 'read' | 'nested'> | 'unknown';
}

/** An empty object counts as set, because it turns a feature on with its defaults. */
function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : (value ?? false) !== false && value !== '';
}

/** Lists the fields that are set and that may bring the model content which no reader gives to the guard. */
export function riskyFields(parent: JsonNode, table: FieldTable, isNested = false): Field[] {
  return Object.keys(parent).flatMap((name) => {
    const value = parent[name];
    const entry = table.get(name) ?? 'unknown';
    if (entry === 'harmless' || !isSet(value)) return [];
    const kind = typeof entry === 'function' ? entry(value, parent) : entry;
    if (kind === 'nested' && isRecord(value)) return riskyFields(value, table, true);
    // A reader looks for `messages` at the top level, and would miss it inside `extra_body`.
    if (kind === 'nested' || (kind === 'read' && isNested)) return { parent, name, kind: 'unknown' };
    return kind === 'harmless' || kind === 'read' ? [] : { parent, name, kind };
  });
}

/** Like `riskyFields`, but leaves out unknown fields that are plain settings. */
export function riskyRequestFields(node: JsonNode, table: FieldTable): Field[] {
  return riskyFields(node, table).filter(
    ({ parent, name, kind }) => kind !== 'unknown' || !isPlainSetting(name, parent[name]),
  );
}

/** An event such as `response.audio.delta` may be listed without its last word. */
export const isKnownEvent = (type: string, types: ReadonlySet<string>): boolean =>
  types.has(type) || types.has(type.replace(/\.\w*$/, ''));

/** Whether a value has words, an address or a list of things, as opposed to only ids, numbers and flags. */
export function holdsContent(root: unknown): boolean {
  const pending = [root];
  for (const value of pending) {
    if (typeof value === 'string' && /\s|@|:\/\/|\P{ASCII}/u.test(value)) return true;
    if (Array.isArray(value) && value.some((item) => typeof item !== 'number')) return true;
    if (isRecord(value)) for (const inner of Object.values(value)) pending.push(inner);
  }
  return false;
}

/** A key of any other form could be a sentence. */
const FIELD_NAME = /^[\w.-]{1,64}$/;
/** Sources of content. They match anywhere in a name, as in `websearch`. */
const SOURCE_STEMS =
  /search|web|online|internet|brows|fetch|crawl|scrap|lookup|retriev|recall|ground|knowledge|augment|enhance|document|attach|source|citation|vector|memor|histor|session|thread|conversation|plugin|connect|skill|agent|interpret|exec|sandbox|mcp/i;
/** Whole words that suggest a source, the id of something that the provider keeps, or a feature being turned on. */
const SOURCE_WORDS =
  /\b(?:rag|kb|news|code|context(?! (?:length|size|window))|(?:url|link|doc|file|tool|id)s?|enabled?|use|allow|auto)\b/i;
/** A flag could turn on anything, so it is a plain setting only if it is about how the model writes. */
const ABOUT_GENERATION =
  /reason|think|thought|effort|token|sampl|stream|logprob|penal|stop|eos|usage|timing|strict|json|format/i;

/**
 * A plain setting, such as `top_z: 0.3`, holds only numbers and flags, so it has no text for the model. Nor does any
 * name in it suggest that the provider adds text, as `enable_lookup: true` does.
 */
function isPlainSetting(name: string, value: unknown): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ');
  if (!FIELD_NAME.test(name) || SOURCE_STEMS.test(name) || SOURCE_WORDS.test(words)) return false;
  if (value === true) return ABOUT_GENERATION.test(name);
  if (typeof value === 'number' || value instanceof LongInteger) return true;
  if (!isRecord(value)) return false;
  return Object.entries(value).every(([key, inner]) => !isSet(inner) || isPlainSetting(key, inner));
}
