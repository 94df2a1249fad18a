import type { z } from 'zod';
import { isRecord } from './json.ts';
import { plainName } from './names.ts';
import type { Path } from './validate.ts';

// Brings a value to the spelling of its schema. The schema says which keys and words are ours, so whatever it leaves
// open (the keys of a record, free text, any JSON) is the user's own data, and stays as it is written.

/** `path` ends in the key as it is written. */
export interface KeyNote {
  path: Path;
  /** A `twin` stands for the same key as `other`. A `kept` key only resembles it. */
  kind: 'renamed' | 'twin' | 'kept';
  other: string;
}

type Schema = z.core.$ZodType;
type Place = { path: PropertyKey[]; notes: KeyNote[]; verbatim?: () => unknown };

const guides = new WeakMap<Schema, Schema>();
const keepsKeys = new WeakSet<Schema>();
const keepsDigits = new WeakSet<Schema>();

/** For a schema that reshapes its input before it checks it. `guide` describes that input. */
export function writtenAs<Given extends Schema>(guide: Schema, schema: Given): Given {
  guides.set(schema, guide);
  return schema;
}

/** For an object whose other keys go to the user's own code, and so may be spelt nearly as ours are. */
export function withOwnKeys<Given extends Schema>(schema: Given): Given {
  keepsKeys.add(schema);
  return schema;
}

/** For free-form data. A number that JSON cannot carry as it is written, such as 0042 or a 64-bit id, becomes text. */
export function withExactNumbers<Given extends Schema>(schema: Given): Given {
  keepsDigits.add(schema);
  return schema;
}

export function sameName(a: PropertyKey | undefined, b: PropertyKey | undefined): boolean {
  return a === b || (typeof a === 'string' && typeof b === 'string' && plainName(a) === plainName(b));
}

/** The value under `key`, however that is spelt. For telling which schema a value has. */
export function fieldOf(value: unknown, key: string): unknown {
  if (!isRecord(value)) return undefined;
  const written = Object.hasOwn(value, key) ? key : Object.keys(value).find((each) => sameName(each, key));
  return written === undefined ? undefined : value[written];
}

/** The value at `path`, however its keys are spelt. */
export function fieldAt(value: unknown, path: Path): unknown {
  return path.reduce(
    (node, step) => (Array.isArray(node) ? node[Number(step)] : fieldOf(node, String(step))),
    value,
  );
}

const definitionOf = (schema: Schema) => (schema as z.core.$ZodTypes)._zod.def;
const accepts = (schema: Schema, value: unknown): boolean => (schema as z.ZodType).validate(value);

const spellings = new WeakMap<object, Map<string, string>>();

function keyIn(shape: object, written: string): string | undefined {
  if (Object.hasOwn(shape, written)) return written;
  const known = spellings.get(shape) ?? new Map(Object.keys(shape).map((key) => [plainName(key), key]));
  spellings.set(shape, known);
  return known.get(plainName(written));
}

/** A comma or a unit is not guessed at, and no digit of a long number is lost. */
function numberIn(value: unknown): unknown {
  if (typeof value !== 'string' || !/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(value.trim()))
    return value;
  return Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

function wordIn(words: readonly unknown[], value: unknown): unknown {
  if (typeof value !== 'string' || words.includes(value)) return value;
  const [plain, number] = [plainName(value), numberIn(value)];
  return words.find((word) => word === number || plainName(String(word)) === plain) ?? value;
}

function tidyMember(schema: Schema, value: unknown, key: PropertyKey, place: Place): unknown {
  place.path.push(key);
  const result = tidyValue(schema, value, place);
  place.path.pop();
  return result;
}

function tidyObject(
  { shape, catchall }: z.core.$ZodObjectDef,
  value: object,
  place: Place,
  mayRename: boolean,
): unknown {
  const taken = new Map<string, string>();
  let isChanged = false;
  const entries = Object.entries(value).map(([written, inner]) => {
    const key = keyIn(shape, written);
    const schema = key === undefined ? undefined : shape[key];
    if (key === undefined || schema === undefined) {
      const result =
        catchall && keepsDigits.has(catchall) ? tidyMember(catchall, inner, written, place) : inner;
      isChanged ||= !Object.is(result, inner);
      return [written, result];
    }
    if (key !== written) {
      const twin = Object.hasOwn(value, key) ? key : taken.get(key);
      const kind = twin === undefined ? (mayRename ? 'renamed' : 'kept') : 'twin';
      place.notes.push({ path: [...place.path, written], kind, other: twin ?? key });
      if (kind !== 'renamed') return [written, inner];
      taken.set(key, written);
    }
    const result = tidyMember(schema, inner, written, place);
    isChanged ||= key !== written || !Object.is(result, inner);
    return [key, result];
  });
  return isChanged ? Object.fromEntries(entries) : value;
}

/** The keys stay. Where their own schema trims them, two may become one. */
function tidyRecord({ keyType, valueType }: z.core.$ZodRecordDef, value: object, place: Place): unknown {
  const taken = new Map<unknown, string>();
  let isChanged = false;
  const entries = Object.entries(value).map(([written, inner]) => {
    const key = (keyType as z.ZodType).safeParse(written).data ?? written;
    const other = taken.get(key);
    if (other !== undefined) place.notes.push({ path: [...place.path, written], kind: 'twin', other });
    taken.set(key, written);
    const result = tidyMember(valueType, inner, written, place);
    isChanged ||= !Object.is(result, inner);
    return [written, result];
  });
  return isChanged ? Object.fromEntries(entries) : value;
}

function tidyUnion({ options, ...rest }: z.core.$ZodUnionDef, value: unknown, place: Place): unknown {
  if ('discriminator' in rest) {
    const key = String(rest.discriminator);
    const chosen = options.find((option) => {
      const words: unknown[] = [...(option._zod.propValues?.[key] ?? [])];
      return words.includes(wordIn(words, fieldOf(value, key)));
    });
    return chosen ? tidyValue(chosen, value, place) : value;
  }
  // "5" is text wherever text is allowed.
  if (options.some((option) => accepts(option, value)) && !isRecord(value)) return value;
  for (const option of options) {
    const notes: KeyNote[] = [];
    const result = tidyValue(option, value, { ...place, notes });
    if (!accepts(option, result)) continue;
    for (const note of notes) place.notes.push(note);
    return result;
  }
  return value;
}

const isAnyJson = (schema: Schema): boolean => {
  const definition = definitionOf(schema);
  return (
    definition.type === 'union' && definition.options.some((each) => definitionOf(each).type === 'record')
  );
};

/** Where a schema makes text of a number, 0042 must not become "42". */
function digitsFor(schema: Schema, value: unknown, { path, verbatim }: Place): string | undefined {
  if (typeof value !== 'number' || !verbatim) return undefined;
  if (typeof (schema as z.ZodType).safeParse(value).data !== 'string') return undefined;
  const digits = fieldAt(verbatim(), path);
  return typeof digits === 'string' ? digits : undefined;
}

/** `written` is `value` with its numbers as they are written. */
function exactNumbers(value: unknown, written: unknown): unknown {
  if (typeof value === 'number' && typeof written === 'string') {
    const isRounded = /^-?\d+$/.test(written) && !Number.isSafeInteger(value);
    const isJson = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(written) && Number.isFinite(value);
    const isFraction = /^-?\d*\.\d*$/.test(written) && !/^-?0\d/.test(written);
    return isRounded || !(isJson || isFraction) ? written : value;
  }
  if (Array.isArray(value) && Array.isArray(written))
    return value.map((item, index) => exactNumbers(item, written[index]));
  if (!isRecord(value) || !isRecord(written)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, exactNumbers(inner, written[key])]),
  );
}

function tidyValue(schema: Schema, value: unknown, place: Place): unknown {
  if (keepsDigits.has(schema) && place.verbatim)
    return exactNumbers(value, fieldAt(place.verbatim(), place.path));
  const digits = digitsFor(schema, value, place);
  if (digits !== undefined) return digits;
  const definition = definitionOf(guides.get(schema) ?? schema);
  switch (definition.type) {
    case 'optional':
    case 'nullable':
    case 'default':
    case 'prefault':
      return tidyValue(definition.innerType, value, place);
    case 'lazy':
      return tidyValue((schema as z.core.$ZodLazy)._zod.innerType, value, place);
    case 'pipe':
      return tidyValue(
        definitionOf(definition.in).type === 'transform' ? definition.out : definition.in,
        value,
        place,
      );
    case 'object':
      return isRecord(value) ? tidyObject(definition, value, place, !keepsKeys.has(schema)) : value;
    case 'record':
      return isRecord(value) ? tidyRecord(definition, value, place) : value;
    case 'array': {
      if (!Array.isArray(value)) return value;
      const items = value.map((item, index) => tidyMember(definition.element, item, index, place));
      return items.every((item, index) => Object.is(item, value[index])) ? value : items;
    }
    case 'union':
      return isAnyJson(schema) ? value : tidyUnion(definition, value, place);
    case 'enum':
      return wordIn(Object.values(definition.entries), value);
    case 'literal':
      return wordIn(definition.values, value);
    case 'boolean':
      return wordIn([true, false], value);
    case 'number':
      return numberIn(value);
    default:
      return value;
  }
}

/**
 * The value is the same one if nothing had to change. Nothing is checked here. `verbatim` gives the value with its
 * numbers as they are written.
 */
export function tidy(
  schema: Schema,
  value: unknown,
  verbatim?: () => unknown,
): { value: unknown; notes: KeyNote[] } {
  const notes: KeyNote[] = [];
  return { value: tidyValue(schema, value, { path: [], notes, verbatim }), notes };
}
