import { z } from 'zod';
import { validate } from '../../util/index.ts';
import { type ContextInput, type FilterResult, SOURCES } from '../content/index.ts';
import { matchesAny } from '../policy/index.ts';
import { checkSeal } from './memory.ts';
import { readContent } from './read-content.ts';
import type { SessionRuntime } from './runtime.ts';

const inputSchema = z.object({
  source: z.enum(SOURCES),
  tool: z.string().optional(),
  callId: z.coerce.string().optional(),
  seal: z.string().optional(),
});

/** Invalid input taints the session, because an application may catch the error and still give the model the content. */
function readInput(runtime: SessionRuntime, input: unknown): z.infer<typeof inputSchema> {
  try {
    return validate(inputSchema, input, { locate: () => 'filterContext' });
  } catch (error) {
    runtime.record({ type: 'unseen', reason: 'filterContext was given input that it could not read' });
    throw error;
  }
}

/** Whether JSON would hide the content, as it does for a promise, a stream, an error or bytes. */
function isOpaque(content: unknown): boolean {
  const kind = Object.prototype.toString.call(content).slice(8, -1);
  return !/^(?:String|Number|BigInt|Boolean|Null|Undefined|Object|Array|Map|Set|Date|URL)$/.test(kind);
}

export async function filterContext<Content>(
  runtime: SessionRuntime,
  input: ContextInput<Content>,
): Promise<FilterResult<Content>> {
  const { seal, ...origin } = readInput(runtime, input);
  const { source, tool } = origin;
  const { content } = input;
  if (isOpaque(content)) runtime.record({ type: 'unseen', reason: 'some content was neither text nor JSON' });
  if (source === 'history' && seal !== undefined) {
    const { trusted, findings } = checkSeal(runtime, content, seal);
    const result = await readContent(runtime, { origin, content, trusted });
    return { ...result, flagged: result.flagged || !trusted, findings: [...findings, ...result.findings] };
  }
  const isTrustedTool =
    source === 'tool' && tool !== undefined && matchesAny(runtime.settings.policy.trustedSources, tool);
  const trusted = source === 'system' || source === 'user' || isTrustedTool;
  return readContent(runtime, { origin, content, trusted });
}
