import type { ToolDefinition } from '../../../guard/index.ts';
import { isRecord, withNumbersOf } from '../../../util/index.ts';
import { type Node, nodeAt, nodesAt, textAt } from '../index.ts';
import { kindOfTool, type TOOL_TYPES } from '../../gateway/kinds/tool-types.ts';

export type Format = keyof typeof TOOL_TYPES;

export interface OfferedTool {
  definition: ToolDefinition;
  replace(shown: ToolDefinition): void;
}

/** Text for the guard to scan, or the type of a tool that the gateway cannot guard or does not know. */
export type ReadTool = OfferedTool | { kind: 'provider' | 'unknown'; type: string };

/** These hold no text for the model, or are read in their own way. */
const NOT_OTHER_TEXT =
  /^(?:type|name|description|function|custom|tools|environment|cache_control|allowed_callers)$/;

const mayHoldText = (value: unknown): boolean =>
  Boolean(value) && (typeof value === 'string' || typeof value === 'object');

/** A shell and its calls name the provider's container, or else run on the client. */
export function isInContainer({ environment }: Node): boolean {
  return isRecord(environment) && environment.type !== 'local';
}

function offered(name: string, holder: Node, schemaKey: string, description?: string): OfferedTool {
  return {
    definition: { name, description, inputSchema: holder[schemaKey] },
    replace(shown) {
      if (shown.description !== description) holder.description = shown.description;
      holder[schemaKey] = withNumbersOf(holder[schemaKey], shown.inputSchema);
    },
  };
}

/** Examples, an output schema or an unknown field. The model may read it too, and an MCP server may have written it. */
function otherTexts(name: string, tool: Node, schemaKey?: string): OfferedTool[] {
  return Object.entries(tool)
    .filter(([key, value]) => key !== schemaKey && !NOT_OTHER_TEXT.test(key) && mayHoldText(value))
    .map(([key]) => offered(`${name}.${key}`, tool, key));
}

function described(tool: Node, schemaKey: string, name = textAt(tool, 'name')): OfferedTool[] {
  return [
    offered(name, tool, schemaKey, textAt(tool, 'description') || undefined),
    ...otherTexts(name, tool, schemaKey),
  ];
}

function typeOf(format: Format, tool: Node): string {
  if (tool.type) return String(tool.type);
  if (format === 'messages') return 'custom';
  // Gemini's own tools have no type, as in `{ google_search: {} }`.
  return tool.function || tool.name ? 'function' : String(Object.keys(tool)[0]);
}

export function readTool(format: Format, tool: Node): ReadTool[] {
  const type = typeOf(format, tool);
  const kind = isInContainer(tool) ? 'provider' : kindOfTool(format, type);
  if (kind === 'provider' || kind === 'unknown') return [{ kind, type }];
  if (kind === 'defined') {
    const schemaKey = format === 'messages' ? 'input_schema' : 'parameters';
    if (format !== 'chat') return described(tool, schemaKey);
    const inner = nodeAt(tool, type);
    return [...described(inner, schemaKey), ...otherTexts(`${textAt(inner, 'name')}.${type}`, tool)];
  }
  // A namespace, a search for tools and a shell's skills have descriptions of their own.
  const skills = isRecord(tool.environment) ? nodesAt(tool.environment, 'skills') : [];
  return [
    ...[tool, ...skills].flatMap((each) => {
      const name = each.name ? `${type}.${each.name}` : type;
      return each.description ? described(each, 'parameters', name) : otherTexts(name, each);
    }),
    ...nodesAt(tool, 'tools').flatMap((each) => readTool(format, each)),
  ];
}

/** Anthropic's `tool_addition` defines a tool in the middle of a conversation, or turns on one that it names. */
export function readToolChange({ type, tool }: Node): ReadTool[] {
  if (type !== 'tool_addition' || !isRecord(tool) || tool.type === 'tool_reference') return [];
  return readTool('messages', tool.type === 'tool_definition' ? nodeAt(tool, 'definition') : tool);
}
