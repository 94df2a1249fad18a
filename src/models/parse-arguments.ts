import { exceededLimit, isRecord, type Json, type JsonObject } from '../util/index.ts';
import { parseReplyJson } from './reply-json.ts';

const LIMITS = { characters: 2_000_000, depth: 64 };

/** Arguments that are not a JSON object are kept as the text that they came in. */
export function parseArguments(input: Json | undefined): JsonObject | string {
  if (input === undefined || input === null || input === '') return {};
  const parsed = typeof input === 'string' ? parseReplyJson(input) : { ok: true, value: input };
  if (parsed.ok && isRecord(parsed.value) && !exceededLimit(parsed.value, LIMITS))
    return parsed.value as JsonObject;
  return typeof input === 'string' ? input : '(not an object)';
}
