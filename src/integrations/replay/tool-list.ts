import { z } from 'zod';
import { toolDefinitionSchema } from '../../guard/index.ts';
import { DEPTH_LIMITS } from '../../util/files/index.ts';
import { fieldOf, isRecord, type KeyPath, recordOrEmpty, withInputShape } from '../../util/index.ts';
import { chatFormat, formatOfMessage } from '../message-formats/index.ts';

const any = z.unknown();
const toolFields = { ...toolDefinitionSchema.shape, type: any, input_schema: any, parameters: any };

/** A tool as OpenAI, Anthropic or an MCP server lists it. */
export const listedToolSchema = withInputShape(
  z.object({ ...toolFields, function: z.object(toolFields) }),
  z.preprocess((listed) => {
    if (!isRecord(listed)) return listed;
    const tool = isRecord(listed.function) ? listed.function : listed;
    return {
      name: tool.name ?? tool.type,
      description: tool.description ?? undefined,
      inputSchema: tool.inputSchema ?? tool.input_schema ?? tool.parameters,
      annotations: tool.annotations ?? undefined,
    };
  }, toolDefinitionSchema),
);

export interface ToolList {
  tools: unknown[];
  /** Turns a path in `tools` into a path in the whole value. */
  pathOf(path: KeyPath): KeyPath;
}

const hasAny = (value: unknown, ...keys: string[]): boolean =>
  keys.some((key) => fieldOf(value, key) !== undefined);

/** A request to the Responses API has its messages under `input`. */
export const hasMessages = (value: unknown): boolean =>
  hasAny(value, 'messages') || Array.isArray(recordOrEmpty(value).input);

/** Finds the tools in a bare list, a `tools/list` result or its whole response. Returns undefined for anything else. */
export function toolListIn(value: unknown, at: string[] = []): ToolList | undefined {
  if (Array.isArray(value)) {
    const isTranscript = value.some(
      (item) =>
        hasAny(item, 'role') || hasMessages(item) || formatOfMessage(recordOrEmpty(item)) !== chatFormat,
    );
    return isTranscript ? undefined : { tools: value, pathOf: (path) => [...at, ...path] };
  }
  if (!isRecord(value) || hasMessages(value) || at.length > DEPTH_LIMITS.document) return undefined;
  const key = fieldOf(value, 'tools') ? 'tools' : 'result';
  const inner = toolListIn(fieldOf(value, key), [...at, key]);
  // A key such as "Name" may be the title of a list, so it marks a tool only if no list is inside.
  const isTool = 'name' in value || 'function' in value || (!inner && hasAny(value, 'name', 'function'));
  return isTool ? { tools: [value], pathOf: (path) => [...at, ...path.slice(1)] } : inner;
}
