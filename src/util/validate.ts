import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { MantletError } from './errors.ts';
import { isRecord } from './json.ts';

export type Path = readonly PropertyKey[];

/** Names an input, or the place of `path` in it. */
export type Locate = (path: Path) => string;

export interface ValidateOptions {
  /** Starts each problem. */
  locate: Locate;
  hint?: string;
}

const MOST_PROBLEMS = 10;
const LONGEST_SHOWN_KEY = 200;

/** Its spaces stay, since they may be the mistake. */
const shownKey = (key: string): string =>
  key.length > LONGEST_SHOWN_KEY ? `${key.slice(0, LONGEST_SHOWN_KEY)}…` : key;

const MOST_CHECKED_WHOLE = 20_000;

function hasManyValues(value: unknown): boolean {
  const pending = [value];
  for (let count = 0; pending.length > 0; ) {
    const next = pending.pop();
    if (typeof next !== 'object' || next === null || ArrayBuffer.isView(next)) continue;
    const members = Array.isArray(next) ? next : Object.values(next);
    count += members.length;
    if (count > MOST_CHECKED_WHOLE) return true;
    pending.push(...members);
  }
  return false;
}

/** Zod keeps an issue for each bad item, and a million of them fill the heap. So a large value is checked up to its first. */
export function parseOptionsFor(value: unknown): z.core.ParseContextInternal<z.core.$ZodIssue> | undefined {
  return hasManyValues(value) ? { abortEarly: true } : undefined;
}

/** Parses `value`, or throws one error that lists every problem and suggests fixes for misspelt keys. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, { locate, hint }: ValidateOptions): T {
  const result = schema.safeParse(value, parseOptionsFor(value));
  if (result.success) return result.data;
  const problem = (path: Path, text: string): string =>
    `${locate(path)}: ${path.length > 0 ? `${path.map(String).map(shownKey).join('.')}: ` : ''}${text}`;
  // Finding a line is a search, so only the problems that are listed are worded.
  const problems = result.error.issues
    .slice(0, MOST_PROBLEMS)
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map(
            (key) => () =>
              problem(
                [...issue.path, key],
                `unknown key. ${suggest(shownKey(key), keysAt(schema, issue.path))}`,
              ),
          )
        : () => problem(issue.path, issue.message),
    );
  throw new MantletError(
    problems
      .slice(0, MOST_PROBLEMS)
      .map((word) => word())
      .join('\n'),
    { hint },
  );
}

const MOST_LISTED = 30;

export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return 'Check its spelling.';
  const best = closest(word, known) ?? '';
  const isNear = distance(word.toLowerCase(), best.toLowerCase()) <= Math.max(2, word.length / 3);
  const some = known.length > MOST_LISTED ? [...known.slice(0, MOST_LISTED), '…'] : known;
  return isNear ? `Did you mean "${best}"?` : `Expected one of: ${some.join(', ')}.`;
}

/** Making one takes milliseconds, and a file may have the same mistake in every item. */
const jsonSchemas = new WeakMap<z.ZodType, unknown>();

function keysAt(schema: z.ZodType, path: Path): string[] {
  const propertiesOf = (node: unknown): Record<string, unknown> =>
    isRecord(node) && isRecord(node.properties) ? node.properties : {};
  let node: unknown = jsonSchemas.get(schema) ?? schema.toJSONSchema({ io: 'input', unrepresentable: 'any' });
  jsonSchemas.set(schema, node);
  for (const key of path) {
    if (isRecord(node)) node = propertiesOf(node)[String(key)] ?? node.items ?? node.additionalProperties;
  }
  return Object.keys(propertiesOf(node));
}
