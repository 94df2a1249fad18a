import { type Json, parseJson } from '../core/json.ts';
import { nameOf, readText } from './read-file.ts';

/** `place` is `file:line`. A record that is not JSON has a `problem` instead of a `value`. */
export type JsonRecord = { place: string; value: Json } | { place: string; problem: string };

/** The longest string that Node can hold is a little over this. */
const MEGABYTES = 500;

function* linesOf(text: string): Generator<[line: string, number: number]> {
  let number = 0;
  for (const { 0: line } of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    number++;
    // Files that were joined keep their byte-order marks, which `trim` removes.
    if (line.trim() !== '') yield [line.replace(/^\ufeff/, '').trimEnd(), number];
  }
}

function notJson(error: string): string {
  return `not valid JSON (${error.replace(/, (?:\.\.\.)?".*/s, '').replace(/ in JSON at position.*/, '')})`;
}

function* jsonLines(name: string, text: string): Generator<JsonRecord> {
  for (const [line, number] of linesOf(text)) {
    const parsed = parseJson(line.trim());
    const place = `${name}:${number}`;
    yield parsed.ok ? { place, value: parsed.value } : { place, problem: notJson(parsed.error) };
  }
}

/** One JSON document, or JSON Lines in which a bad line costs only itself. */
export function jsonRecordsIn(name: string, text: string): Iterable<JsonRecord> {
  const whole = parseJson(text);
  if (whole.ok) return [{ place: `${name}:1`, value: whole.value }];
  if (text.trim() === '') return [];
  for (const [line] of linesOf(text)) {
    if (/^[[{]/.test(line) && parseJson(line).ok) return jsonLines(name, text);
  }
  const position = Number(/at position (\d+)/.exec(whole.error)?.[1] ?? 0);
  return [{ place: `${name}:${text.slice(0, position).split('\n').length}`, problem: notJson(whole.error) }];
}

export async function readJsonRecords(path: string): Promise<Iterable<JsonRecord>> {
  return jsonRecordsIn(nameOf(path), await readText(path, { megabytes: MEGABYTES }));
}
