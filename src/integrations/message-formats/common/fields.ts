import { isRecord } from '../../../util/index.ts';
import type { Node } from '../index.ts';

/** What a field means for the guard. A field that no table lists is `unknown`. */
export type FieldKind =
  /** It brings the model nothing that an outsider wrote. */
  | 'harmless'
  /** Its format's reader gives it to the guard. */
  | 'read'
  /** An object whose own fields are looked up in the same table. */
  | 'nested'
  /** Documents for the model, which are inspected and may be cut. */
  | 'documents'
  /** What the provider fetched for the model. It is inspected, and left as it is. */
  | 'sources'
  /** The model has content that is not in the body. */
  | 'unread'
  | 'provider-tool'
  | 'provider-history'
  | 'provider-prompt';

/** For a field whose kind depends on its value. */
type FieldRule = (value: unknown, holder: Node) => FieldKind;
export type FieldTable = ReadonlyMap<string, FieldKind | FieldRule>;

export function joinTables(...tables: (FieldTable | Record<string, FieldRule>)[]): FieldTable {
  return new Map(tables.flatMap((table) => (table instanceof Map ? [...table] : Object.entries(table))));
}

interface Field {
  holder: Node;
  name: string;
  kind: Exclude<FieldKind, 'harmless' | 'read' | 'nested'> | 'unknown';
}

/** An empty object is set: it turns a feature on with its defaults. */
export function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : (value ?? false) !== false && value !== '';
}

/** The fields of an object that are set and that need the guard's attention. */
export function notableFields(holder: Node, table: FieldTable, isNested = false): Field[] {
  const found: Field[] = [];
  for (const name of Object.keys(holder)) {
    const value = holder[name];
    const entry = table.get(name) ?? 'unknown';
    if (entry === 'harmless' || !isSet(value)) continue;
    const kind = typeof entry === 'function' ? entry(value, holder) : entry;
    if (kind === 'nested' && isRecord(value))
      for (const each of notableFields(value, table, true)) found.push(each);
    // A reader finds `messages` at the top, and not in `extra_body`.
    else if (kind === 'nested' || (kind === 'read' && isNested))
      found.push({ holder, name, kind: 'unknown' });
    else if (kind !== 'harmless' && kind !== 'read') found.push({ holder, name, kind });
  }
  return found;
}

/** Whether a value has words, an address or a list of things, and not only ids, numbers and flags. */
export function holdsContent(value: unknown): boolean {
  const pending = [value];
  for (const each of pending) {
    if (typeof each === 'string' && /\s|@|:\/\/|\P{ASCII}/u.test(each)) return true;
    if (Array.isArray(each) && each.some((item) => typeof item !== 'number')) return true;
    if (isRecord(each)) for (const inner of Object.values(each)) pending.push(inner);
  }
  return false;
}
