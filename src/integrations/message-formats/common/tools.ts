import type { ToolDefinition } from '../../../guard/index.ts';
import { isRecord, recordOrEmpty, restoreExactNumbers } from '../../../util/index.ts';
import { type JsonNode, nodeAt, nodesAt, textAt } from './json-node.ts';

/** How a format lists the tools that a request offers. */
export interface ToolFormat {
  /**
   * The types of tools, without the date that ends a versioned type. `defined`: the request describes the tool.
   * `client`: the provider describes it, and the client runs it. `provider`: the provider runs it.
   * `search`: the provider runs it, but it only searches the web.
   */
  types: Map<string, 'defined' | 'client' | 'provider' | 'search'>;
  /** The type of a tool that states none. */
  defaultType?: string;
  schemaKey: string;
  /** A definition is nested under its type, as in `{ type: 'function', function: { name } }`. */
  isNested?: boolean;
}

export const PROVIDER_TOOLS = `web_search web_search_preview web_fetch file_search code_interpreter code_execution
  image_generation mcp mcp_toolset advisor programmatic_tool_calling x_search live_search collections_search
  browser_search google_search url_context web_extractor document_library retrieval builtin_function`;

export interface OfferedTool {
  definition: ToolDefinition;
  /** Writes the filtered definition back into the request. */
  replace(filtered: ToolDefinition): void;
}

/** A definition for the guard to scan, or a tool whose calls the guard cannot check. */
type ToolEntry = OfferedTool | { kind: 'provider' | 'search' | 'unknown'; type: string; tool: JsonNode };

/** These fields hold no text for the model, or are read separately. */
const KNOWN_FIELDS =
  /^(?:type|name|description|function|custom|tools|environment|cache_control|allowed_callers)$/;

/** A shell tool and its calls name the provider's container, unless they run on the client. */
export const isInContainer = ({ environment }: JsonNode): boolean =>
  isRecord(environment) && environment.type !== 'local';

export const kindOfTool = ({ types }: ToolFormat, type: string) =>
  types.get(type.replace(/_\d{4}_?\d\d_?\d\d$/, '')) ?? 'unknown';

function offeredTool(name: string, parent: JsonNode, schemaKey: string, description?: string): OfferedTool {
  return {
    definition: { name, description, inputSchema: parent[schemaKey] },
    replace(filtered) {
      if (filtered.description !== description) parent.description = filtered.description;
      parent[schemaKey] = restoreExactNumbers(parent[schemaKey], filtered.inputSchema);
    },
  };
}

/** The model may also read examples, an output schema or an unknown field, and an MCP server may have written them. */
function readOtherFields(name: string, tool: JsonNode, schemaKey?: string): OfferedTool[] {
  const mayHoldText = (value: unknown) => value && (typeof value === 'string' || typeof value === 'object');
  return Object.keys(tool)
    .filter((key) => key !== schemaKey && !KNOWN_FIELDS.test(key) && mayHoldText(tool[key]))
    .map((key) => offeredTool(`${name}.${key}`, tool, key));
}

function readDefinition(tool: JsonNode, schemaKey: string, name = textAt(tool, 'name')): OfferedTool[] {
  const description = textAt(tool, 'description') || undefined;
  return [offeredTool(name, tool, schemaKey, description), ...readOtherFields(name, tool, schemaKey)];
}

export function readOfferedTool(format: ToolFormat, tool: JsonNode): ToolEntry[] {
  // Gemini's own tools have no type, as in `{ google_search: {} }`.
  const impliedType = tool.function || tool.name ? 'function' : Object.keys(tool)[0];
  const type = String(tool.type || format.defaultType || impliedType);
  const kind = isInContainer(tool) ? 'provider' : kindOfTool(format, type);
  if (kind !== 'defined' && kind !== 'client') return [{ kind, type, tool }];
  if (kind === 'defined') {
    if (!format.isNested) return readDefinition(tool, format.schemaKey);
    const inner = nodeAt(tool, type);
    return [...readDefinition(inner, format.schemaKey), ...readOtherFields(`${inner.name}.${type}`, tool)];
  }
  // A namespace, a tool search and a shell's skills have descriptions of their own.
  const described = [tool, ...nodesAt(recordOrEmpty(tool.environment), 'skills')].flatMap((node) => {
    const name = node.name ? `${type}.${node.name}` : type;
    return node.description ? readDefinition(node, 'parameters', name) : readOtherFields(name, node);
  });
  return [...described, ...nodesAt(tool, 'tools').flatMap((inner) => readOfferedTool(format, inner))];
}
