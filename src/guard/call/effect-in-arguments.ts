import { type Effect, nameWords } from '../text/index.ts';
import type { CheckedCall } from './parse-call.ts';
import { readToolName } from './tool-name.ts';

/** In such a tool, `action: delete` picks what to show. */
const FILTERS = /\b(?:list|search|find|count|log|history)\b|[^s]s$/;

function effectOf(key: string, value: unknown, isFilter: boolean): Effect | undefined {
  if (value === true) return /^(?:delete|purge|expunge)\b/.test(key) ? 'delete' : undefined;
  if (typeof value !== 'string' || value === '') return undefined;
  if (/^(?:send|e?mail|forward|deliver|share) (?:to|with)$/.test(key)) return 'send';
  if (isFilter) return undefined;
  if (/^(?:http )?method$/.test(key) && /^(?:post|put|patch)$/i.test(value)) return 'change';
  if (!/^(?:(?:http )?method|action|operation|op)$/.test(key)) return undefined;
  return readToolName(value).effects.find((effect) => effect !== 'read' && effect !== 'fetch');
}

/** What the arguments say that a tool does, where its name sounds like a read: `get_user` with `action: delete`. */
export function effectInArguments({ tool, args }: CheckedCall): Effect | undefined {
  const isFilter = FILTERS.test(readToolName(tool).words.join(' '));
  return Object.entries(args)
    .map(([key, value]) => effectOf(nameWords(key).join(' '), value, isFilter))
    .find(Boolean);
}
