import { type Json, type Locator, parseJson } from '../index.ts';
import { jsonLocator, lineAt, repeatedKey, repeatedKeyWarning } from './json-positions.ts';
import { DEPTH_LIMITS, MORE_MEMORY_HINT, SIZE_LIMITS, tooDeep, VALUE_LIMITS } from './limits.ts';
import { inputName } from './paths.ts';
import { readText } from './read-file.ts';
import { jsonSizeProblem, offsetPastDepth } from './size-checks.ts';
import { describeJsonError, jsonErrorOffset } from './syntax-errors.ts';
import { warn } from './warn.ts';

/** `place` is the record's `file:line`, and `locate` gives that of a value in it. A bad record has a `problem`. */
export type JsonRecord =
  { place: string; value: Json; locate: Locator } | { place: string; problem: string; hint?: string };

/** How many lines are looked at to tell JSON Lines from a broken document. */
const SAMPLED_LINES = 1000;

function* nonBlankLines(text: string): Generator<[line: string, number: number]> {
  let number = 0;
  for (const { 0: line } of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    number++;
    // Files that were concatenated keep their byte-order marks.
    if (line.trim() !== '') yield [line.replace(/^\ufeff/, '').trimEnd(), number];
  }
}

function parseWithinLimits(text: string): ReturnType<typeof parseJson> & { isOverLimit?: boolean } {
  const { records: depth } = DEPTH_LIMITS;
  const excess = jsonSizeProblem(text) ?? (offsetPastDepth(text, depth) !== undefined && tooDeep(depth));
  return excess ? { ok: false, error: excess, isOverLimit: true } : parseJson(text);
}

function isJsonLines(text: string): boolean {
  let [count, areAllJson] = [0, true];
  for (const [line] of nonBlankLines(text)) {
    const { ok } = parseWithinLimits(line.trim());
    if (ok && /^[[{]/.test(line)) return true;
    areAllJson &&= ok;
    if (++count === SAMPLED_LINES) break;
  }
  // An indented line may be part of a larger document, so indented JSON Lines must be valid on every line.
  return areAllJson;
}

function* parseJsonLines(name: string, text: string): Generator<JsonRecord> {
  for (const [line, number] of nonBlankLines(text)) {
    const json = line.trim();
    const parsed = parseWithinLimits(json);
    const place = `${name}:${number}`;
    const repeated = parsed.ok && repeatedKey(json);
    if (repeated) warn(place, repeatedKeyWarning(repeated.key));
    if (parsed.ok) yield { place, value: parsed.value, locate: () => place };
    else if (parsed.isOverLimit) yield { place, problem: parsed.error, hint: MORE_MEMORY_HINT };
    else yield { place, problem: describeJsonError(parsed.error, json, jsonErrorOffset(json, parsed.error)) };
  }
}

/** Parses one JSON document, or JSON Lines, where a bad line does not affect the others. */
export function parseJsonRecords(name: string, text: string): Iterable<JsonRecord> {
  const whole = parseWithinLimits(text);
  if (whole.ok) return [{ place: `${name}:1`, value: whole.value, locate: jsonLocator(name, text) }];
  if (text.trim() === '') return [];
  if (lineAt(text, text.length) > VALUE_LIMITS.file) {
    const problem = `more than ${VALUE_LIMITS.file.toLocaleString('en')} lines`;
    return [{ place: name, problem, hint: MORE_MEMORY_HINT }];
  }
  if (isJsonLines(text)) return parseJsonLines(name, text);
  if (whole.isOverLimit) return [{ place: `${name}:1`, problem: whole.error, hint: MORE_MEMORY_HINT }];
  const offset = jsonErrorOffset(text, whole.error);
  const problem = describeJsonError(whole.error, text, offset);
  return [{ place: `${name}:${lineAt(text, offset)}`, problem }];
}

export async function readJsonRecords(path: string): Promise<Iterable<JsonRecord>> {
  return parseJsonRecords(inputName(path), await readText(path, SIZE_LIMITS.records));
}
