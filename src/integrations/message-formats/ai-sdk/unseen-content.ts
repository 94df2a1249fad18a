import { abbreviate, isRecord, wordSet } from '../../../util/index.ts';
import { type FieldKind, joinTables, notableFields } from '../common/fields.ts';
import { kindOfModels } from '../../gateway/kinds/models.ts';
import { REQUEST_FIELDS } from '../common/request-fields.ts';
import { isPlainSetting } from '../../gateway/kinds/unknown-fields.ts';
import { tableOf } from '../index.ts';
import type { Part } from './messages.ts';

// Finds the ways in which a model gets content that the guard is not shown. The lists name what is harmless, so that
// whatever a provider adds later taints the session.

/** `reason` completes "because". What is merely unknown may be harmless, so it only taints. */
export interface Unseen {
  reason: string;
  onlyTaints?: boolean;
}

/** Most options are the request's fields in camel case, which the gateway classifies. These are the SDK's own. */
const OPTIONS = joinTables(
  REQUEST_FIELDS.chat,
  tableOf<FieldKind>({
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
  }),
);

const snakeCase = (name: string): string => name.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toLowerCase();

export function unseenInOptions(providerOptions: unknown): Unseen[] {
  return Object.entries(providerOptions ?? {}).flatMap(([provider, options]) =>
    Object.entries(isRecord(options) ? options : {}).flatMap(([name, value]) =>
      notableFields({ [snakeCase(name)]: value }, OPTIONS)
        .filter((field) => field.kind !== 'unknown' || !isPlainSetting(field.name, field.holder[field.name]))
        .map(({ kind }) => ({
          reason: `providerOptions.${abbreviate(`${provider}.${name}`, 80)} may have the provider add content`,
          onlyTaints: kind === 'unknown',
        })),
    ),
  );
}

export function unseenInModel({ modelId }: { modelId: string }): Unseen[] {
  const kind = kindOfModels(modelId);
  const reason = `the model ${abbreviate(modelId, 80)} may add content by itself`;
  return kind === 'harmless' ? [] : [{ reason, onlyTaints: kind === 'unread' }];
}

/** These providers report each use of their tools, so offering one is harmless. Others may use one silently. */
export function unseenInProviderTool(id: string): Unseen[] {
  if (id === 'openai.mcp') return [{ reason: "the provider gives the model an MCP server's list of tools" }];
  return /^(?:openai|anthropic|gateway)\./.test(id)
    ? []
    : [{ reason: `the provider may run ${id} without saying so` }];
}

/** A provider gives only a part of what its tool showed the model, such as a search's links without the pages. */
export function unseenInProviderCall(name: string, id = ''): Unseen[] {
  const readsNothing = /^\w+\.(?:tool_search|image_generation)/.test(id);
  return readsNothing ? [] : [{ reason: `the provider ran ${abbreviate(name, 80)}` }];
}

/** What a model writes itself, and what frames it in a stream. A `custom` part is listed by its kind. */
const OWN_PARTS = wordSet(`
  text text-start text-delta text-end reasoning reasoning-start reasoning-delta reasoning-end reasoning-file file
  tool-call tool-result tool-input-start tool-input-delta tool-input-end tool-approval-request tool-approval-response
  stream-start response-metadata finish ping raw error anthropic.message_start anthropic.fallback`);

export function unseenInReply({ type, kind = type, citations = [] }: Part): Unseen[] {
  if (type === 'source' || citations.length > 0)
    return [{ reason: 'the model cited a source that the provider gave it' }];
  if (kind === 'openai.compaction')
    return [{ reason: 'the provider gave an encrypted summary of earlier messages' }];
  return OWN_PARTS.has(kind)
    ? []
    : [{ reason: `a reply has a part of the type ${abbreviate(kind, 80)}`, onlyTaints: true }];
}

/** A document is text that the guard missed. Pictures and sounds only taint, or no agent could work from screenshots. */
export function unseenInAttachment({ type, mediaType = '' }: Part): Unseen[] {
  const isDocument = /^(?:file|media)/.test(type) && !/^(?:image|audio|video)\b/.test(mediaType);
  return isDocument ? [{ reason: 'a message has a document that it cannot read' }] : [];
}
