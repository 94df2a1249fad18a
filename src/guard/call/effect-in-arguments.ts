import { type Effect, nameWords } from '../text/index.ts';
import type { CheckedCall } from './parse-call.ts';
import { readToolName } from './tool-name.ts';

/** Tools that list or search, where `action: delete` only filters the results. */
const LISTING_TOOL = /\b(?:list|search|find|count|log|history)\b|[^s]s$/;

function effectOf(key: string, value: unknown, isFilter: boolean): Effect | undefined {
  if (value === true) return /^(?:delete|purge|expunge)\b/.test(key) ? 'delete' : undefined;
  if (typeof value !== 'string' || value === '') return undefined;
  if (/^(?:send|e?mail|forward|deliver|share) (?:to|with)$/.test(key)) return 'send';
  if (isFilter) return undefined;
  if (/^(?:http )?method$/.test(key) && /^(?:post|put|patch)$/i.test(value)) return 'change';
  if (!/^(?:(?:http )?method|action|operation|op)$/.test(key)) return undefined;
  return readToolName(value).effects.find((effect) => effect !== 'read' && effect !== 'fetch');
}

/** The effect that the arguments reveal when a tool's name sounds like a read, as in `get_user` with `action: delete`. */
export function effectInArguments({ tool, args }: CheckedCall): Effect | undefined {
  const isFilter = LISTING_TOOL.test(readToolName(tool).words.join(' '));
  return Object.entries(args)
    .map(([key, value]) => effectOf(nameWords(key).join(' '), value, isFilter))
    .find(Boolean);
}
