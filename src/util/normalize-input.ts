import type { z } from 'zod';
import { memoize } from './collections.ts';
import { isRecord } from './json.ts';
import { fieldAt, fieldOf, normalizeName } from './names.ts';
import type { KeyPath } from './validate.ts';

// Rewrites what a person typed in the spelling of its schema: `Mode: " Strict"` becomes `mode: strict`, and "5" becomes
// 5 where a number is expected. What the schema leaves open (the keys of a record, free text, any JSON) is the user's
// own data, and is not changed.

/** A key that is not spelled as in the schema. `path` ends in the key as it is written. */
export interface KeyVariant {
  path: KeyPath;
  /** Whether it was renamed to `other`, is there together with `other`, or only resembles it and was kept. */
  kind: 'renamed' | 'duplicate' | 'kept';
  other: string;
}

type Schema = z.core.$ZodType;
type Context = { path: PropertyKey[]; notes: KeyVariant[]; verbatim?: () => unknown };

const inputSchemas = new WeakMap<Schema, Schema>();
const keepsKeys = new WeakSet<Schema>();
const keepsDigits = new WeakSet<Schema>();

/** Marks a schema that reshapes its input before it checks it. `input` describes the shape that people write. */
export function withInputShape<Given extends Schema>(input: Schema, schema: Given): Given {
  inputSchemas.set(schema, input);
  return schema;
}

/** Marks an object whose other keys go to the user's own code, so a key that resembles one of ours is not renamed. */
export function withoutKeyRenaming<Given extends Schema>(schema: Given): Given {
  keepsKeys.add(schema);
  return schema;
}

/** Marks free-form data, in which a number that JSON cannot carry, such as 0042 or a 64-bit id, becomes text. */
export function withExactNumbers<Given extends Schema>(schema: Given): Given {
  keepsDigits.add(schema);
  return schema;
}

const definitionOf = (schema: Schema) => (schema as z.core.$ZodTypes)._zod.def;
const parse = (schema: Schema, value: unknown): unknown => (schema as z.ZodType).safeParse(value).data;
const accepts = (schema: Schema, value: unknown): boolean => (schema as z.ZodType).validate(value);
const keysByName = memoize((shape) => new Map(Object.keys(shape).map((key) => [normalizeName(key), key])));

/** Reads a quoted number. Text with a comma or a unit stays text, and so does a number that would lose digits. */
function toNumber(value: unknown): unknown {
  if (typeof value !== 'string' || !/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(value.trim()))
    return value;
  return Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

function toChoice(choices: readonly unknown[], value: unknown): unknown {
  if (typeof value !== 'string' || choices.includes(value)) return value;
  const [name, number] = [normalizeName(value), toNumber(value)];
  return choices.find((choice) => choice === number || normalizeName(String(choice)) === name) ?? value;
}

/** Returns `value` itself if no entry changes, so that a large input is not copied. */
function mapEntries(value: object, map: (key: string, inner: unknown) => [string, unknown]): unknown {
  let isChanged = false;
  const entries = Object.entries(value).map(([key, inner]) => {
    const entry = map(key, inner);
    isChanged ||= entry[0] !== key || !Object.is(entry[1], inner);
    return entry;
  });
  return isChanged ? Object.fromEntries(entries) : value;
}

function normalizeMember(schema: Schema, value: unknown, key: PropertyKey, context: Context): unknown {
  context.path.push(key);
  const result = normalize(schema, value, context);
  context.path.pop();
  return result;
}

function normalizeObject(object: z.core.$ZodObjectDef, value: object, context: Context, mayRename: boolean) {
  const { shape, catchall } = object;
  const renamed = new Map<string, string>();
  return mapEntries(value, (written, inner) => {
    const key = Object.hasOwn(shape, written) ? written : keysByName(shape).get(normalizeName(written));
    const schema = key === undefined ? undefined : shape[key];
    if (key === undefined || schema === undefined) {
      const isExact = catchall && keepsDigits.has(catchall);
      return [written, isExact ? normalizeMember(catchall, inner, written, context) : inner];
    }
    if (key !== written) {
      const duplicate = Object.hasOwn(value, key) ? key : renamed.get(key);
      const kind = duplicate === undefined ? (mayRename ? 'renamed' : 'kept') : 'duplicate';
      context.notes.push({ path: [...context.path, written], kind, other: duplicate ?? key });
      if (kind !== 'renamed') return [written, inner];
      renamed.set(key, written);
    }
    return [key, normalizeMember(schema, inner, written, context)];
  });
}

/** A record's keys are not renamed, but their own schema may trim them, which can make two of them equal. */
function normalizeRecord({ keyType, valueType }: z.core.$ZodRecordDef, value: object, context: Context) {
  const seen = new Map<unknown, string>();
  return mapEntries(value, (written, inner) => {
    const key = parse(keyType, written) ?? written;
    const other = seen.get(key);
    if (other !== undefined)
      context.notes.push({ path: [...context.path, written], kind: 'duplicate', other });
    seen.set(key, written);
    return [written, normalizeMember(valueType, inner, written, context)];
  });
}

function normalizeUnion(
  { options, ...rest }: z.core.$ZodUnionDef,
  value: unknown,
  context: Context,
): unknown {
  // A union that holds a record is the schema of any JSON.
  if (options.some((option) => definitionOf(option).type === 'record')) return value;
  if ('discriminator' in rest) {
    const key = String(rest.discriminator);
    const chosen = options.find((option) => {
      const choices: unknown[] = [...(option._zod.propValues?.[key] ?? [])];
      return choices.includes(toChoice(choices, fieldOf(value, key)));
    });
    return chosen ? normalize(chosen, value, context) : value;
  }
  // "5" stays text wherever text is allowed.
  if (!isRecord(value) && options.some((option) => accepts(option, value))) return value;
  for (const option of options) {
    const notes: KeyVariant[] = [];
    const result = normalize(option, value, { ...context, notes });
    if (!accepts(option, result)) continue;
    for (const note of notes) context.notes.push(note);
    return result;
  }
  return value;
}

/** Replaces each number that JSON cannot carry with its text. `written` is `value` with its numbers as written. */
function keepExactNumbers(value: unknown, written: unknown): unknown {
  if (typeof value === 'number' && typeof written === 'string') {
    const isRounded = /^-?\d+$/.test(written) && !Number.isSafeInteger(value);
    const isJson = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(written) && Number.isFinite(value);
    const isFraction = /^-?\d*\.\d*$/.test(written) && !/^-?0\d/.test(written);
    return isRounded || !(isJson || isFraction) ? written : value;
  }
  if (Array.isArray(value) && Array.isArray(written))
    return value.map((item, index) => keepExactNumbers(item, written[index]));
  if (!isRecord(value) || !isRecord(written)) return value;
  return mapEntries(value, (key, inner) => [key, keepExactNumbers(inner, written[key])]);
}

function normalize(schema: Schema, value: unknown, context: Context): unknown {
  const { path, verbatim } = context;
  if (verbatim && keepsDigits.has(schema)) return keepExactNumbers(value, fieldAt(verbatim(), path));
  // Where the schema turns a number into text, 0042 must not become "42".
  if (verbatim && typeof value === 'number' && typeof parse(schema, value) === 'string') {
    const digits = fieldAt(verbatim(), path);
    if (typeof digits === 'string') return digits;
  }
  const definition = definitionOf(inputSchemas.get(schema) ?? schema);
  switch (definition.type) {
    case 'optional':
    case 'nullable':
    case 'default':
    case 'prefault':
      return normalize(definition.innerType, value, context);
    case 'lazy':
      return normalize((schema as z.core.$ZodLazy)._zod.innerType, value, context);
    case 'pipe': {
      const isPreprocess = definitionOf(definition.in).type === 'transform';
      return normalize(isPreprocess ? definition.out : definition.in, value, context);
    }
    case 'object':
      return isRecord(value) ? normalizeObject(definition, value, context, !keepsKeys.has(schema)) : value;
    case 'record':
      return isRecord(value) ? normalizeRecord(definition, value, context) : value;
    case 'array': {
      if (!Array.isArray(value)) return value;
      const items = value.map((item, index) => normalizeMember(definition.element, item, index, context));
      return items.every((item, index) => Object.is(item, value[index])) ? value : items;
    }
    case 'union':
      return normalizeUnion(definition, value, context);
    case 'enum':
      return toChoice(Object.values(definition.entries), value);
    case 'literal':
      return toChoice(definition.values, value);
    case 'boolean':
      return toChoice([true, false], value);
    case 'number':
      return toNumber(value);
    default:
      return value;
  }
}

/**
 * Returns `value` in the schema's spelling, without checking it, and notes on the keys that were spelled otherwise.
 * `verbatim` gives the same value with its numbers as they are written.
 */
export function normalizeInput(schema: Schema, value: unknown, verbatim?: () => unknown) {
  const notes: KeyVariant[] = [];
  return { value: normalize(schema, value, { path: [], notes, verbatim }), notes };
}
