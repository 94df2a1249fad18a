import { z } from 'zod';
import { exceededLimit, MantletError, validate } from '../../util/index.ts';
import { ARGUMENT_LIMITS, type ToolDefinition } from '../call/index.ts';
import type { Finding } from '../content/index.ts';
import type { RiskTier } from '../policy/index.ts';
import { toolDefinitionSchema } from './events.ts';
import { readContent } from './read-content.ts';
import type { SessionRuntime } from './runtime.ts';
import { fingerprintOf } from './state.ts';

/** A definition as the model should see it, with any injection cut from its description and schema. */
export interface RegisteredTool extends ToolDefinition {
  tier: RiskTier;
  findings: Finding[];
  /** It differs from the definition that this session first saw, so its calls are denied. */
  changed: boolean;
}

const toolListSchema = z.array(toolDefinitionSchema);

async function register(
  runtime: SessionRuntime,
  definition: ToolDefinition,
  accepted: boolean,
): Promise<RegisteredTool> {
  const { state, settings } = runtime;
  const { name, description, inputSchema } = definition;
  const excess = exceededLimit(definition, { ...ARGUMENT_LIMITS, depth: 60 });
  if (excess)
    throw new MantletError(`The definition of ${name} is ${excess}.`, {
      hint: 'Shorten it, or leave the tool out.',
    });

  const { tier, signature } = fingerprintOf(settings, definition);
  const isKnown = state.tools.get(name)?.signature === signature;
  const origin = { source: 'tool-description', tool: name } as const;
  const content = { description, inputSchema };
  const seen = await readContent(runtime, { origin, content, trusted: false, keep: !isKnown });
  runtime.record({ type: 'tool', definition: JSON.parse(JSON.stringify(definition)), accepted });

  const shown = typeof seen.content === 'string' ? { description: seen.content } : seen.content;
  const changed = state.tools.get(name)?.isChanged === true;
  // On Node 20, adding keys to a spread copy takes several times as long.
  return Object.assign({}, definition, shown, { tier, findings: seen.findings, changed });
}

export async function registerTools(
  runtime: SessionRuntime,
  tools: ToolDefinition[],
  accept: boolean,
): Promise<RegisteredTool[]> {
  const registered: RegisteredTool[] = [];
  for (const definition of validate(toolListSchema, tools, { locate: () => 'registerTools' }))
    registered.push(await register(runtime, definition, accept));
  return registered;
}
