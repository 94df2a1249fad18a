import { isRecord } from '../../../util/index.ts';
import { tableOf } from '../../message-formats/index.ts';
import { type FieldKind, joinTables } from '../../message-formats/common/fields.ts';
import { kindOfModels } from './models.ts';
import { SETTINGS } from '../../message-formats/common/harmless-settings.ts';

/** Anthropic's citations of a document that the request itself holds. */
const CITES_REQUEST = /^(?:char|page|content_block|search_result)_location$/;
const COUNTS_SEARCHES = /"(?:web_search|web_fetch|x_search|num_search|num_sources|num_server_side)\w*":[1-9]/;

function kindOfCitations(citations: unknown): FieldKind {
  const isOfRequest = (each: unknown): boolean => isRecord(each) && CITES_REQUEST.test(String(each.type));
  return [citations].flat().every(isOfRequest) ? 'harmless' : 'sources';
}

/** Where servers say what they searched, fetched or ran for the model. */
export const SOURCE_FIELDS = joinTables(
  tableOf<FieldKind>({
    sources: `annotations annotation search_results search_info web_search references context executed_tools
      grounding_metadata vertex_ai_grounding_metadata vertex_ai_url_context_metadata`,
  }),
  { citations: kindOfCitations, citation: kindOfCitations },
);

/** The fields of a reply, a choice, a message, a delta and a text part. Some replies repeat the request's settings. */
export const REPLY_FIELDS = joinTables(
  SETTINGS,
  SOURCE_FIELDS,
  tableOf<FieldKind>({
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
    unread: 'container',
  }),
  {
    model: (name) => (kindOfModels(name) === 'harmless' ? 'harmless' : 'unread'),
    usage: (usage) => (COUNTS_SEARCHES.test(JSON.stringify(usage)) ? 'unread' : 'harmless'),
  },
);
