import { tableOf } from '../index.ts';
import { type FieldKind, type FieldTable, joinTables } from './fields.ts';
import { SOURCE_FIELDS } from '../../gateway/kinds/reply-fields.ts';

const ANYWHERE = joinTables(
  SOURCE_FIELDS,
  tableOf<FieldKind>({
    harmless: `type id name index status phase agent caller toolset_name cache_control prompt_cache_breakpoint logprobs
      parsed parsed_output is_error metadata internal_chat_message_metadata_passthrough signature thought_signature
      thought_signatures`,
    nested: 'extra_content google provider_specific_fields',
  }),
);

const withOwn = (lists: Partial<Record<FieldKind, string>>): FieldTable =>
  joinTables(ANYWHERE, tableOf(lists));

/** The fields of each piece of a request's history. Clients send a reply's fields back with it. */
export const HISTORY_FIELDS = {
  message: withOwn({
    read: 'role content tool_calls function_call tool_call_id',
    harmless: `refusal clear_at output_config prefix partial end_turn reasoning reasoning_content reasoning_details
      reasoning_text reasoning_opaque thinking thinking_blocks tool_plan tool_name native_finish_reason`,
    documents: 'documents',
    // The provider keeps the audio of an earlier answer, and Ollama takes pictures beside the text.
    unread: 'audio images attachments',
  }),
  text: withOwn({ read: 'text' }),
  call: withOwn({
    harmless: `call_id namespace arguments parsed_arguments input partial_json action actions operation execution
      environment pending_safety_checks`,
    nested: 'function custom',
  }),
  result: withOwn({
    read: 'call_id tool_use_id content output',
    harmless: 'max_output_length acknowledged_safety_checks',
  }),
  /** Reasoning, refusals and the like, which the model wrote, and changes of settings. */
  model: withOwn({
    harmless: `text refusal thinking data summary content encrypted_content format reasoning input server_name
      tool_use_id call_id arguments execution from to trigger`,
  }),
  tools: withOwn({ read: 'tool tools', harmless: 'role call_id execution' }),
};
