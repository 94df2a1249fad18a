import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import { checkSeal } from '../memory/memory.ts';
import { matchesWildcard } from '../policy/match.ts';
import { type ContextInput, type FilterResult, SOURCES } from '../types.ts';
import { readContent } from './read-content.ts';
import type { Runtime } from './runtime.ts';

const inputSchema = z.object({
  source: z.enum(SOURCES),
  tool: z.string().optional(),
  callId: z.coerce.string().optional(),
  seal: z.string().optional(),
});

export async function filterContext<Content>(
  runtime: Runtime,
  input: ContextInput<Content>,
): Promise<FilterResult<Content>> {
  const { seal, ...origin } = validate(inputSchema, input, { locate: () => 'filterContext' });
  const { source, tool } = origin;
  const { content } = input;
  if (source === 'history' && seal !== undefined) {
    const { trusted, findings } = checkSeal(runtime, content, seal);
    const result = await readContent(runtime, { origin, content, trusted });
    return { ...result, flagged: result.flagged || !trusted, findings: [...findings, ...result.findings] };
  }
  const isTrustedTool =
    source === 'tool' &&
    tool !== undefined &&
    runtime.settings.policy.trustedSources.some((pattern) => matchesWildcard(pattern, tool));
  return readContent(runtime, {
    origin,
    content,
    trusted: source === 'system' || source === 'user' || isTrustedTool,
  });
}
