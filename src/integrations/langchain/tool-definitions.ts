import type { ToolCall } from '@langchain/core/messages/tool';
import { isLangChainTool } from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import type { ToolDefinition } from '../../guard/index.ts';
import { canonicalJson, isRecord, recordOrEmpty } from '../../util/index.ts';
import type { AdapterSettings, AgentConversation } from '../frameworks/index.ts';

function definitionOf(tool: unknown): ToolDefinition | undefined {
  const { name, description, schema, metadata } = tool as Record<string, unknown>;
  if (!isLangChainTool(tool)) return undefined;
  // The MCP adapters keep a server's hints here.
  const { annotations } = recordOrEmpty(metadata);
  return {
    name: String(name),
    description: typeof description === 'string' ? description : undefined,
    inputSchema: schema ? toJsonSchema(schema as never) : undefined,
    annotations: isRecord(annotations) ? annotations : undefined,
  };
}

/** LangGraph's swarm marks its hand-offs in this way. One with no arguments only changes who answers. */
export function isHandoff({ name, args }: ToolCall, tools: unknown[]): boolean {
  const { metadata } = (tools.find((tool) => isLangChainTool(tool) && tool.name === name) ?? {}) as {
    metadata?: unknown;
  };
  return '__handoff_destination' in recordOrEmpty(metadata) && Object.keys(args).length === 0;
}

/** Returns the tools as the model should see them. */
export async function registerLangChainTools<Tool>(
  conversation: AgentConversation,
  settings: AdapterSettings,
  tools: readonly Tool[],
): Promise<Tool[]> {
  const shown: Tool[] = [];
  for (const tool of tools) {
    const definition = definitionOf(tool);
    const { name, description, inputSchema } = definition
      ? await conversation.register(settings, definition)
      : {};
    const isChanged =
      canonicalJson([description, inputSchema]) !==
      canonicalJson([definition?.description, definition?.inputSchema]);
    // LangChain refuses a changed copy of a tool, but passes on a plain definition.
    shown.push(
      isChanged
        ? ({ type: 'function', function: { name, description, parameters: inputSchema } } as Tool)
        : tool,
    );
  }
  return shown;
}
