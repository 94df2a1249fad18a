import { isRecord } from '../../../util/index.ts';
import { kindTable } from '../common/fields.ts';
import { type JsonNode, nodeAt } from '../common/json-node.ts';
import { PROVIDER_TOOLS, type ToolFormat } from '../common/tools.ts';

export const ANTHROPIC_TOOLS: ToolFormat = {
  // A search among the request's own tools runs nothing, so it counts as the client's.
  types: kindTable({
    defined: 'custom',
    client: `bash text_editor computer computer_toolset browser_toolset memory wait tool_search_tool_bm25
      tool_search_tool_regex`,
    provider: PROVIDER_TOOLS,
    search: 'web_search',
  }),
  defaultType: 'custom',
  schemaKey: 'input_schema',
};

/** A `tool_addition` block defines a tool in the middle of a conversation, or turns on one that it names. */
export function toolsAddedBy({ type, tool }: JsonNode): JsonNode[] {
  if (type !== 'tool_addition' || !isRecord(tool) || tool.type === 'tool_reference') return [];
  return [tool.type === 'tool_definition' ? nodeAt(tool, 'definition') : tool];
}
