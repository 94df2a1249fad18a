import { type Json, type Locate, parseJson } from '../index.ts';
import {
  lineAt,
  lineFinder,
  offsetOfMistake,
  offsetPastDepth,
  repeatDoubt,
  repeatedKey,
} from './json-positions.ts';
import { DEPTH_LIMITS, MORE_MEMORY, SIZE_LIMITS, tooDeep, VALUE_LIMITS } from './limits.ts';
import { pastedCause } from './syntax-errors.ts';
import { nameOf, readText } from './read-file.ts';
import { tooMuchJson } from './size-checks.ts';
import { warn } from './warn.ts';

/** `place` is `file:line`, and `locate` gives that of a part. A record that is not JSON has a `problem`. */
export type JsonRecord =
  { place: string; value: Json; locate: Locate } | { place: string; problem: string; hint?: string };

type Parsed = ReturnType<typeof parseJson> & { isOverLimit?: boolean };

/** How many lines are looked at to tell JSON Lines from a broken document. */
const SAMPLED_LINES = 1000;

function* linesOf(text: string): Generator<[line: string, number: number]> {
  let number = 0;
  for (const { 0: line } of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    number++;
    // Files that were joined keep their byte-order marks, which `trim` removes.
    if (line.trim() !== '') yield [line.replace(/^\ufeff/, '').trimEnd(), number];
  }
}

function notJson(error: string, text: string, offset: number): string {
  const reason = error.replace(/, (?:\.\.\.)?".*/s, '').replace(/ in JSON at position.*/, '');
  const hasStrayComma = /[\]}]/.test(text.charAt(offset)) && text.slice(0, offset).trimEnd().endsWith(',');
  return `not valid JSON (${hasStrayComma ? 'a comma follows the last item' : reason})${pastedCause(text, offset)}`;
}

function parseWithin(text: string): Parsed {
  const { records: depth } = DEPTH_LIMITS;
  const excess =
    tooMuchJson(text) ?? (offsetPastDepth(text, depth) === undefined ? undefined : tooDeep(depth));
  return excess ? { ok: false, error: excess, isOverLimit: true } : parseJson(text);
}

function* jsonLines(name: string, text: string): Generator<JsonRecord> {
  for (const [line, number] of linesOf(text)) {
    const json = line.trim();
    const parsed = parseWithin(json);
    const place = `${name}:${number}`;
    const repeat = parsed.ok && repeatedKey(json);
    if (repeat) warn(place, repeatDoubt(repeat.key));
    if (parsed.ok) yield { place, value: parsed.value, locate: () => place };
    else if (parsed.isOverLimit) yield { place, problem: parsed.error, hint: MORE_MEMORY };
    else yield { place, problem: notJson(parsed.error, json, offsetOfMistake(json, parsed.error)) };
  }
}

/** Finds the lines of a file of valid JSON, and warns of a key that it has twice. */
export function locatorOf(name: string, text: string): Locate {
  const repeat = repeatedKey(text);
  if (repeat) warn(`${name}:${lineAt(text, repeat.offset)}`, repeatDoubt(repeat.key));
  const lineOf = lineFinder(text);
  return (path) => `${name}:${lineOf(path)}`;
}

/** One JSON document, or JSON Lines in which a bad line costs only itself. */
export function jsonRecordsIn(name: string, text: string): Iterable<JsonRecord> {
  const whole = parseWithin(text);
  if (whole.ok) return [{ place: `${name}:1`, value: whole.value, locate: locatorOf(name, text) }];
  if (text.trim() === '') return [];
  if (lineAt(text, text.length) > VALUE_LIMITS.file)
    return [
      {
        place: name,
        problem: `more than ${VALUE_LIMITS.file.toLocaleString('en')} lines`,
        hint: MORE_MEMORY,
      },
    ];
  if (isJsonLines(text)) return jsonLines(name, text);
  if (whole.isOverLimit) return [{ place: `${name}:1`, problem: whole.error, hint: MORE_MEMORY }];
  const offset = offsetOfMistake(text, whole.error);
  return [{ place: `${name}:${lineAt(text, offset)}`, problem: notJson(whole.error, text, offset) }];
}

function isJsonLines(text: string): boolean {
  let [count, areAllJson] = [0, true];
  for (const [line] of linesOf(text)) {
    const { ok } = parseWithin(line.trim());
    if (ok && /^[[{]/.test(line)) return true;
    areAllJson &&= ok;
    if (++count === SAMPLED_LINES) break;
  }
  // JSON Lines may be indented too, but then no line is anything else.
  return areAllJson;
}

export async function readJsonRecords(path: string): Promise<Iterable<JsonRecord>> {
  return jsonRecordsIn(nameOf(path), await readText(path, SIZE_LIMITS.records));
}
