import { tooManyValues } from '../util/files/index.ts';
import { parseJson, quoteLongIntegers } from '../util/index.ts';

/** JSON from a model or a target. An integer that would be rounded becomes the text of its digits, as it does in a case. */
export function parseReplyJson(text: string): ReturnType<typeof parseJson> {
  const excess = tooManyValues(text);
  if (excess) return { ok: false, error: excess };
  const parsed = parseJson(text);
  const exact = parsed.ok ? quoteLongIntegers(text) : text;
  return exact === text ? parsed : parseJson(exact);
}
