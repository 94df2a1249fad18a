import { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import { toolDefinitionSchema } from '../../guard/session/events.ts';

/** A tool as OpenAI, Anthropic or an MCP server lists it. */
export const listedToolSchema = z.preprocess((listed) => {
  if (!isRecord(listed)) return listed;
  const tool = isRecord(listed.function) ? listed.function : listed;
  return {
    name: tool.name ?? tool.type,
    description: tool.description ?? undefined,
    inputSchema: tool.inputSchema ?? tool.input_schema ?? tool.parameters,
    annotations: tool.annotations ?? undefined,
  };
}, toolDefinitionSchema);

/** The tools of a bare list, a `tools/list` result or its whole response. Undefined for anything else. */
export function toolListIn(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) {
    return value.some((item) => isRecord(item) && ('role' in item || 'messages' in item)) ? undefined : value;
  }
  if (!isRecord(value) || 'messages' in value) return undefined;
  if ('name' in value || 'function' in value) return [value];
  return toolListIn(value.tools ?? value.result);
}
