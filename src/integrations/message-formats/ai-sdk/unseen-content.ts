import { abbreviate, recordOrEmpty, wordSet } from '../../../util/index.ts';
import { fieldTable, riskyRequestFields } from '../common/fields.ts';
import type { HistoryItem } from '../common/history.ts';
import { kindOfModels } from '../common/request-fields.ts';
import { CHAT_FIELDS } from '../openai-chat.ts';

// Finds the ways in which a model gets content that the guard is not shown. The lists name what is harmless, so that
// whatever a provider adds later taints the session.

/** `reason` completes a sentence after "because". */
const unseen = (reason: string): HistoryItem => ({ kind: 'unseen', text: reason });

/** Something that is merely unknown may be harmless, so it only taints the session. */
const TAINT: HistoryItem = {
  kind: 'content',
  input: { source: 'retrieved', content: '(content that cannot be read)' },
};

/** Most options are the fields of a chat request, in camel case. The ones listed here are the SDK's own. */
const OPTIONS = fieldTable(CHAT_FIELDS, {
  harmless: `allow_inline_tool_definitions allowed_tools audio_timestamp byok caching compaction_trigger
    disable_parallel_tool_use disallow_prompt_training document_image_limit document_page_limit effort
    force_reasoning guardrail_config has headquarters include_pings include_web_search_sources instructions labels
    max_turns media_resolution mid_conversation_system_messages only order parallel_function_calling
    pass_through_unsupported_files polling_timeout_ms provider_timeouts quota_entity_id reasoning_config
    reasoning_context reasoning_effort_update reasoning_mode reasoning_summary request_metadata request_type
    response_modalities retrieval_config send_reasoning shared_request_type sort stream_function_call_arguments
    strict_json_schema structured_output_mode suffix system_instruction system_message_mode task_budget text_format
    text_verbosity thinking_level thinking_summaries threshold tool_streaming zero_data_retention`,
  nested: 'additional_model_request_fields',
  // A compatible server's options go into the request as they are, in place of what the guard read.
  documents: 'messages tools functions',
  'provider-tool': 'agent environment',
  'provider-history': 'previous_interaction_id continuation_token',
});

const snakeCase = (name: string): string => name.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();

export function unseenInOptions(providerOptions: unknown): HistoryItem[] {
  return Object.entries(providerOptions ?? {}).flatMap(([provider, options]) =>
    Object.entries(recordOrEmpty(options)).flatMap(([name, value]) => {
      const option = `providerOptions.${abbreviate(`${provider}.${name}`, 80)}`;
      return riskyRequestFields({ [snakeCase(name)]: value }, OPTIONS).map(({ kind }) =>
        kind === 'unknown' ? TAINT : unseen(`${option} may have the provider add content`),
      );
    }),
  );
}

export function unseenInModel({ modelId }: { modelId: string }): HistoryItem[] {
  const kind = kindOfModels(modelId);
  if (kind === 'harmless') return [];
  if (kind === 'uninspectable') return [TAINT];
  return [unseen(`the model ${abbreviate(modelId, 80)} may add content by itself`)];
}

export function unseenInProviderTool(id: string): HistoryItem[] {
  if (id === 'openai.mcp') return [unseen("the provider gives the model an MCP server's list of tools")];
  const reportsEachUse = /^(?:openai|anthropic|gateway)\./.test(id);
  return reportsEachUse ? [] : [unseen(`the provider may run ${id} without saying so`)];
}

/** A provider returns only a part of what its tool showed the model, such as a search's links without the pages. */
export function unseenInProviderCall(name: string, id = ''): HistoryItem[] {
  const readsNothing = /^\w+\.(?:tool_search|image_generation)/.test(id);
  return readsNothing ? [] : [unseen(`the provider ran ${abbreviate(name, 80)}`)];
}

/** The parts that a model writes itself, and those that structure a stream. A `custom` part is listed by its kind. */
const MODEL_PARTS = wordSet(`
  text text-start text-delta text-end reasoning reasoning-start reasoning-delta reasoning-end reasoning-file file
  tool-call tool-result tool-input-start tool-input-delta tool-input-end tool-approval-request tool-approval-response
  stream-start response-metadata finish ping raw error anthropic.message_start anthropic.fallback`);

export function unseenInReply(part: { type: string; kind?: string; citations?: unknown[] }): HistoryItem[] {
  const { type, kind = type, citations = [] } = part;
  if (type === 'source' || citations.length > 0)
    return [unseen('the model cited a source that the provider gave it')];
  if (kind === 'openai.compaction')
    return [unseen('the provider gave an encrypted summary of earlier messages')];
  return MODEL_PARTS.has(kind) ? [] : [TAINT];
}
