import type { z } from 'zod';
import { memoize } from './collections.ts';
import { MantletError } from './errors.ts';
import { isRecord, recordOrEmpty } from './json.ts';
import { sameName, spellingHint } from './names.ts';

export type KeyPath = readonly PropertyKey[];

/** Says where the value at `path` is written, such as `mantlet.yaml:12` or `--port`. */
export type Locator = (path: KeyPath) => string;

interface ValidateOptions {
  locate: Locator;
  hint?: string;
}

const MAX_PROBLEMS = 10;
const MAX_SHOWN_KEY_LENGTH = 200;
const MAX_FULLY_CHECKED_VALUES = 20_000;

/** Unlike `abbreviate`, this keeps the key's spaces, since they may be the mistake. */
const shownKey = (key: string): string =>
  key.length > MAX_SHOWN_KEY_LENGTH ? `${key.slice(0, MAX_SHOWN_KEY_LENGTH)}…` : key;

/** Zod keeps an issue for each bad item, and a million of them fill the heap, so it stops at a large value's first. */
export function parseOptionsFor(value: unknown): z.core.ParseContextInternal<z.core.$ZodIssue> | undefined {
  const values = [value];
  for (const next of values) {
    if (typeof next !== 'object' || next === null || ArrayBuffer.isView(next)) continue;
    const members = Array.isArray(next) ? next : Object.values(next);
    if (values.length + members.length > MAX_FULLY_CHECKED_VALUES) return { abortEarly: true };
    values.push(...members);
  }
  return undefined;
}

/** Making a JSON Schema takes milliseconds, and a file may have the same mistake in every item. */
const jsonSchemaOf = memoize((schema: z.ZodType): unknown =>
  schema.toJSONSchema({ io: 'input', unrepresentable: 'any' }),
);

const propertiesOf = (node: unknown) => recordOrEmpty(recordOrEmpty(node).properties);

/** The key may be right, but written one level too high. */
function unknownKeyHint(key: string, schema: z.ZodType, path: KeyPath): string {
  let node = jsonSchemaOf(schema);
  for (const step of path)
    if (isRecord(node)) node = propertiesOf(node)[String(step)] ?? node.items ?? node.additionalProperties;
  const known = propertiesOf(node);
  const hasKey = (section: unknown) => Object.keys(propertiesOf(section)).some((name) => sameName(name, key));
  const sections = Object.keys(known).filter((name) => hasKey(known[name]));
  if (sections.length === 0 || hasKey(node)) return spellingHint(shownKey(key), Object.keys(known));
  return `It belongs under ${sections.map((name) => `"${name}:"`).join(' or ')}.`;
}

function problemsOf(issue: z.core.$ZodIssue, schema: z.ZodType): { path: KeyPath; message: string }[] {
  if (issue.code !== 'unrecognized_keys') return [issue];
  return issue.keys.slice(0, MAX_PROBLEMS).map((key) => ({
    path: [...issue.path, key],
    message: `unknown key. ${unknownKeyHint(key, schema, issue.path)}`,
  }));
}

/** Parses `value`, or throws one error that lists the problems and suggests fixes for misspelled keys. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, { locate, hint }: ValidateOptions): T {
  const result = schema.safeParse(value, parseOptionsFor(value));
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, MAX_PROBLEMS).flatMap((issue) => problemsOf(issue, schema));
  const lines = problems.slice(0, MAX_PROBLEMS).map(({ path, message }) => {
    const keys = path.length > 0 ? `${path.map(String).map(shownKey).join('.')}: ` : '';
    return `${locate(path)}: ${keys}${message}`;
  });
  throw new MantletError(lines.join('\n'), { hint });
}
