import { tableOf } from '../../message-formats/index.ts';

/** `defined`: the request describes it. `client`: the provider describes it, and the client runs it. */
type ToolKind = 'defined' | 'namespace' | 'client' | 'provider';

const provider = `web_search web_search_preview web_fetch file_search code_interpreter code_execution image_generation
  mcp mcp_toolset advisor programmatic_tool_calling x_search live_search collections_search browser_search
  google_search url_context web_extractor document_library retrieval builtin_function`;

/** Without the date that ends a versioned type. A search among the request's own tools runs nothing. */
export const TOOL_TYPES = {
  chat: tableOf<ToolKind>({ defined: 'function custom', provider }),
  responses: tableOf<ToolKind>({
    defined: 'function custom',
    namespace: 'namespace',
    client: 'local_shell shell apply_patch computer computer_use_preview tool_search',
    provider,
  }),
  messages: tableOf<ToolKind>({
    defined: 'custom',
    client: `bash text_editor computer computer_toolset browser_toolset memory wait tool_search_tool_bm25
      tool_search_tool_regex`,
    provider,
  }),
};

export function kindOfTool(format: keyof typeof TOOL_TYPES, type: string): ToolKind | 'unknown' {
  return TOOL_TYPES[format].get(type.replace(/_\d{4}_?\d\d_?\d\d$/, '')) ?? 'unknown';
}
