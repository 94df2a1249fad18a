import { recordOrEmpty } from '../../../util/index.ts';
import { type FieldKind, fieldTable } from './fields.ts';
import { HARMLESS_SETTINGS, kindOfModels } from './request-fields.ts';

// The formats share these tables, because proxies and compatible servers carry fields from one format into another.

/** Anthropic's citations of a document that is in the request itself. */
const CITES_REQUEST = /^(?:char|page|content_block|search_result)_location$/;
const COUNTS_SEARCHES = /"(?:web_search|web_fetch|x_search|num_search|num_sources|num_server_side)\w*":[1-9]/;

function kindOfCitations(citations: unknown): FieldKind {
  const citesRequest = (citation: unknown): boolean =>
    CITES_REQUEST.test(String(recordOrEmpty(citation).type));
  return [citations].flat().every(citesRequest) ? 'harmless' : 'sources';
}

/** The fields in which servers report what they searched, fetched or ran for the model. */
const SOURCE_FIELDS = fieldTable(
  [],
  {
    sources: `annotations annotation search_results search_info web_search references context executed_tools
      grounding_metadata vertex_ai_grounding_metadata vertex_ai_url_context_metadata`,
  },
  { citations: kindOfCitations, citation: kindOfCitations },
);

const ANY_HISTORY_FIELDS = fieldTable(SOURCE_FIELDS, {
  harmless: `type id name index status phase agent caller toolset_name cache_control prompt_cache_breakpoint logprobs
    parsed parsed_output is_error metadata internal_chat_message_metadata_passthrough signature thought_signature
    thought_signatures`,
  nested: 'extra_content google provider_specific_fields',
});

/** The fields of the messages and parts in a request. They include a reply's fields, which clients send back. */
export const HISTORY_FIELDS = {
  message: fieldTable(ANY_HISTORY_FIELDS, {
    read: 'role content tool_calls function_call tool_call_id',
    harmless: `refusal clear_at output_config prefix partial end_turn reasoning reasoning_content reasoning_details
      reasoning_text reasoning_opaque thinking thinking_blocks tool_plan tool_name native_finish_reason`,
    documents: 'documents',
    // The provider keeps the audio of an earlier answer, and Ollama takes pictures beside the text.
    uninspectable: 'audio images attachments',
  }),
  text: fieldTable(ANY_HISTORY_FIELDS, { read: 'text' }),
  call: fieldTable(ANY_HISTORY_FIELDS, {
    harmless: `call_id namespace arguments parsed_arguments input partial_json action actions operation execution
      environment pending_safety_checks`,
    nested: 'function custom',
  }),
  result: fieldTable(ANY_HISTORY_FIELDS, {
    read: 'call_id tool_use_id content output',
    harmless: 'max_output_length acknowledged_safety_checks',
  }),
  /** Reasoning, refusals and other output of the model, and changes of settings. */
  model: fieldTable(ANY_HISTORY_FIELDS, {
    harmless: `text refusal thinking data summary content encrypted_content format reasoning input server_name
      tool_use_id call_id arguments execution from to trigger`,
  }),
  tools: fieldTable(ANY_HISTORY_FIELDS, { read: 'tool tools', harmless: 'role call_id execution' }),
};

/** The fields of a reply, a choice, a message, a delta and a text part. Some replies repeat the request's settings. */
export const REPLY_FIELDS = fieldTable(
  [...HARMLESS_SETTINGS, ...SOURCE_FIELDS],
  {
    read: 'choices message delta content text tool_calls function_call output output_text incomplete_content',
    harmless: `refusal reasoning_content id object type role name index created created_at completed_at status error finish_reason
      system_fingerprint obfuscation incomplete_details instructions tools background previous_response_id
      conversation prompt stop_reason stop_sequence stop_details input_transformations signature partial_json
      estimated_tokens encrypted_content reasoning_details reasoning_text reasoning_opaque thinking_blocks
      thought_signature thought_signatures tool_plan images native_finish_reason matched_stop token_ids
      prompt_token_ids prompt_text timings time_info metrics x_groq usage_breakdown prompt_filter_results
      content_filter_results content_filters content_filter_offsets vertex_ai_safety_results
      vertex_ai_safety_ratings prompt_annotations openrouter_metadata billing safeguard_results stats model_info runtime`,
    nested: 'extra_content google provider_specific_fields',
    uninspectable: 'container',
  },
  {
    model: (name) => (kindOfModels(name) === 'harmless' ? 'harmless' : 'uninspectable'),
    usage: (usage) => (COUNTS_SEARCHES.test(JSON.stringify(usage)) ? 'uninspectable' : 'harmless'),
  },
);
