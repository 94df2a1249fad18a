import type { Json } from '../util/index.ts';
import { parseReplyJson } from './reply-json.ts';

const MOST_ATTEMPTS = 50;

/** The JSON object or list with which a text ends, fenced or not, and where it starts. */
export function trailingJson(text: string): { value: Json; start: number } | undefined {
  const body = text.trimEnd().replace(/```$/, '').trimEnd();
  if (!/[}\]]$/.test(body)) return undefined;
  let attempts = 0;
  for (const { index: start } of body.matchAll(/[{[]/g)) {
    const parsed = parseReplyJson(body.slice(start));
    if (parsed.ok) return { value: parsed.value, start };
    if (++attempts === MOST_ATTEMPTS) break;
  }
  return undefined;
}
