import {
  ARGUMENT_LIMITS,
  CONTENT_LIMITS,
  type ContextInput,
  type FilterResult,
  parseArguments,
} from '../guard/index.ts';
import { exceededLimit, toJsonText } from '../util/index.ts';
import type { Entry } from './records.ts';

const TOO_LARGE = '(too large to store)';

function textOf(content: unknown): string {
  if (exceededLimit(content, CONTENT_LIMITS)) return TOO_LARGE;
  return typeof content === 'string' ? content : toJsonText(content);
}

export function contentEntry(
  { source, tool, callId, content }: ContextInput,
  { content: passed, altered, findings }: FilterResult,
): Extract<Entry, { type: 'content' }> {
  const seen = altered ? textOf(passed) : undefined;
  return {
    type: 'content',
    at: Date.now(),
    source,
    tool,
    callId,
    text: textOf(content),
    seen,
    altered,
    findings,
  };
}

/** A copy of a call's arguments, since the caller's own object may change before it is written. */
export function storable(args: unknown): unknown {
  if (exceededLimit(args, ARGUMENT_LIMITS)) return TOO_LARGE;
  const parsed = parseArguments(args);
  return exceededLimit(parsed, ARGUMENT_LIMITS) ? TOO_LARGE : JSON.parse(toJsonText(parsed));
}
