import { tableOf } from '../../message-formats/index.ts';

/** `call`: the client runs it. `provider`: the provider did it, and the model has read it. `tools`: it offers tools. */
type ItemKind = 'message' | 'harmless' | 'call' | 'result' | 'provider' | 'tools' | 'encrypted' | 'reference';

/** The items of the Responses API. */
export const ITEM_TYPES = tableOf<ItemKind>({
  message: 'message',
  harmless: 'reasoning compaction_trigger configuration_update',
  call: `function_call custom_tool_call computer_call local_shell_call shell_call apply_patch_call
    tool_search_call`,
  result: `function_call_output custom_tool_call_output computer_call_output local_shell_call_output
    shell_call_output apply_patch_call_output`,
  provider: `web_search_call file_search_call code_interpreter_call image_generation_call mcp_call mcp_list_tools
    mcp_approval_request mcp_approval_response multi_agent_call multi_agent_call_output agent_message program
    program_output x_search_call web_extractor_call`,
  tools: 'additional_tools tool_search_output',
  encrypted: 'compaction',
  reference: 'item_reference',
});

/** An unknown item that looks like a call is judged as one, since the client may run it. */
export function guessItemKind(type: string, hasCallId: boolean): ItemKind {
  if (type.endsWith('_call_output')) return 'result';
  return type.endsWith('_call') || (hasCallId && !/_(?:output|result)$/.test(type)) ? 'call' : 'provider';
}

/** The events of a stream. One such as `response.audio.delta` is listed without its last word. */
const EVENT_TYPES = tableOf({
  known: `error ping keepalive message_start message_delta message_stop content_block_start content_block_delta
    content_block_stop response.created response.queued response.in_progress response.completed response.incomplete
    response.failed response.output_item response.content_part response.output_text response.output_text.annotation
    response.refusal response.reasoning_text response.reasoning_summary_part response.reasoning_summary_text
    response.function_call_arguments response.custom_tool_call_input response.audio response.audio.transcript
    response.web_search_call response.file_search_call response.code_interpreter_call
    response.code_interpreter_call_code response.image_generation_call response.mcp_call response.mcp_call_arguments
    response.mcp_list_tools response.apply_patch_call_operation_diff response.shell_call_command response.reasoning
    response.reasoning_part`,
});

export function isKnownEvent(type: string): boolean {
  return EVENT_TYPES.has(type) || EVENT_TYPES.has(type.slice(0, Math.max(0, type.lastIndexOf('.'))));
}
