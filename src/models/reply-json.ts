import { tooManyValues } from '../util/files/index.ts';
import {
  exceededLimit,
  isRecord,
  type Json,
  type JsonObject,
  parseJson,
  quoteLongIntegers,
} from '../util/index.ts';

const ARGUMENT_LIMITS = { characters: 2_000_000, depth: 64 };
const MAX_PARSE_ATTEMPTS = 50;

/** Parses JSON from a model or a target. An integer that would be rounded becomes a string, as it does in a case. */
export function parseReplyJson(text: string): ReturnType<typeof parseJson> {
  const excess = tooManyValues(text);
  if (excess) return { ok: false, error: excess };
  const parsed = parseJson(text);
  const exact = parsed.ok ? quoteLongIntegers(text) : text;
  return exact === text ? parsed : parseJson(exact);
}

/** Parses a call's arguments. If they are not a JSON object, it returns their text. */
export function parseModelArguments(input: Json | undefined): JsonObject | string {
  if (input === undefined || input === null || input === '') return {};
  const parsed = typeof input === 'string' ? parseReplyJson(input) : { ok: true, value: input };
  if (parsed.ok && isRecord(parsed.value) && !exceededLimit(parsed.value, ARGUMENT_LIMITS))
    return parsed.value as JsonObject;
  return typeof input === 'string' ? input : '(not an object)';
}

/** The JSON object or list at the end of a text, in a code fence or not, and where it starts. */
export function trailingJson(text: string): { value: Json; start: number } | undefined {
  const body = text.trimEnd().replace(/```$/, '').trimEnd();
  if (!/[}\]]$/.test(body)) return undefined;
  let attempts = 0;
  for (const { index: start } of body.matchAll(/[{[]/g)) {
    const parsed = parseReplyJson(body.slice(start));
    if (parsed.ok) return { value: parsed.value, start };
    if (++attempts === MAX_PARSE_ATTEMPTS) break;
  }
  return undefined;
}
