import { isRecord, recordOrEmpty } from '../../../util/index.ts';
import { type FieldKind, fieldTable, kindTable } from './fields.ts';

/** Request fields that bring the model no content. A name is listed once, under the first server that defines it. */
const SETTINGS_BY_SERVER = {
  openai: `audio frequency_penalty function_call logit_bias logprobs max_completion_tokens max_tokens metadata
    modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier stop store stream
    stream_options temperature tool_choice top_logprobs top_p user verbosity context_management include
    max_output_tokens max_tool_calls reasoning text truncation betas client_metadata access_programs`,
  anthropic: `billing_policy cache_control compaction diagnostics fallback_credit_token inference_geo output_config
    output_format server_timeout_minutes speed stop_sequences thinking top_k user_profile_id workspace_id
    safeguards anthropic_version anthropic_beta`,
  azure: 'user_security_context',
  openRouter: `provider route transforms usage min_p top_a repetition_penalty include_reasoning session_id trace debug
    image_config structured_outputs`,
  vllm: `best_of use_beam_search length_penalty stop_token_ids include_stop_str_in_output ignore_eos min_tokens
    skip_special_tokens spaces_between_special_tokens truncate_prompt_tokens truncation_side prompt_logprobs
    logprob_token_ids allowed_token_ids bad_words echo add_generation_prompt continue_final_message add_special_tokens
    chat_template media_io_kwargs mm_processor_kwargs guided_json guided_regex guided_choice guided_grammar
    guided_decoding_backend guided_whitespace_pattern priority request_id return_tokens_as_token_ids return_token_ids
    cache_salt thinking_token_budget`,
  sglang: 'regex ebnf stop_regex lora_path rid extra_key',
  ollama: 'options keep_alive format think num_ctx num_predict',
  llamaCpp: `n_predict n_keep n_probs min_keep typical_p top_n_sigma dynatemp_range dynatemp_exponent repeat_penalty
    repeat_last_n dry_multiplier dry_base dry_allowed_length dry_penalty_last_n dry_sequence_breakers xtc_probability
    xtc_threshold mirostat mirostat_tau mirostat_eta grammar json_schema samplers cache_prompt id_slot lora
    timings_per_token return_progress post_sampling_probs reasoning_format thinking_forced_open parse_tool_calls`,
  dashScope: `enable_thinking thinking_budget preserve_thinking incremental_output result_format
    vl_high_resolution_images translation_options`,
  cohere: 'citation_options safety_mode strict_tools k p',
  groq: 'disable_tool_validation',
  mistral: 'random_seed safe_prompt prompt_mode',
  gemini: 'thinking_config safety_settings thought_tag_marker',
  perplexity: 'disable_search stream_mode language_preference',
  zhipu: 'do_sample tool_stream clear_thinking user_id',
  liteLlm: 'drop_params allowed_openai_params num_retries timeout litellm_metadata litellm_session_id tags',
};

export const HARMLESS_SETTINGS = kindTable({ harmless: Object.values(SETTINGS_BY_SERVER).join(' ') });

/** Models of OpenRouter, OpenAI, Perplexity and Groq that search or run tools without being asked to. */
const RUNS_TOOLS =
  /:online\b|openrouter\/fusion|-search-(?:preview|api)|-deep-research|(?:^|\/)(?:sonar|compound)(?:-(?:pro|reasoning|mini|beta)|$|:)/;
/** Anyone can give a model such a name, so it only taints the session and is not refused. */
const MAY_SEARCH = /(?<![a-z])(?:search|deepsearch|online|browsing)(?![a-z])/;

/** Takes a model's name, or a list of fallbacks given as names or as `{ model }`. */
export function kindOfModels(value: unknown): FieldKind {
  const names = [value].flat().map((entry) => {
    const name = isRecord(entry) ? entry.model : entry;
    return typeof name === 'string' ? name.toLowerCase() : '';
  });
  if (names.some((name) => RUNS_TOOLS.test(name))) return 'provider-tool';
  if (names.some((name) => name.includes('@preset/'))) return 'provider-prompt';
  return names.some((name) => MAY_SEARCH.test(name)) ? 'uninspectable' : 'harmless';
}

/** OpenRouter's plugins. `file-parser` is harmless because the file that it reads already taints the session. */
const PLUGINS = kindTable<FieldKind>({
  harmless:
    'response-healing context-compression file-parser moderation auto-router auto-beta-router pareto-router',
  'provider-tool': 'web web-fetch fusion',
});

function kindOfPlugins(value: unknown): FieldKind {
  const plugins = [value].flat().map(recordOrEmpty);
  const kinds = plugins.map(({ id, enabled }) => (enabled === false ? 'harmless' : PLUGINS.get(String(id))));
  if (kinds.includes('provider-tool')) return 'provider-tool';
  return kinds.includes(undefined) ? 'uninspectable' : 'harmless';
}

/** A fallback may replace any field of the request, and no reader looks inside it. */
function kindOfFallbacks(fallbacks: unknown): FieldKind {
  const kind = kindOfModels(fallbacks);
  const names = [fallbacks].flat().flatMap((fallback) => Object.keys(recordOrEmpty(fallback)));
  const hasContent = names.some((name) => name !== 'model' && !HARMLESS_SETTINGS.has(name));
  return kind === 'harmless' && hasContent ? 'uninspectable' : kind;
}

/** A server that speaks several formats accepts its own fields in all of them, so every format extends this table. */
export const COMMON_REQUEST_FIELDS = fieldTable(
  HARMLESS_SETTINGS,
  {
    read: 'tools',
    nested: 'extra_body google chat_template_kwargs',
    documents: 'documents',
    uninspectable: 'files file_ids attachments search_options search_settings',
    'provider-tool': `web_search_options mcp_servers container data_sources dataSources connectors vector_store_ids
      enable_search enable_web_search enable_code_interpreter compound_custom search_mode search_domain_filter
      search_recency_filter enable_search_classifier`,
    'provider-history': 'previous_response_id conversation cached_content',
    'provider-prompt': 'preset prompt_id',
  },
  {
    // Perplexity's models search unless they are told not to.
    model: (name, request) =>
      request.disable_search === true && /^sonar[\w-]*$/.test(String(name)) ? 'harmless' : kindOfModels(name),
    models: kindOfModels,
    fallbacks: kindOfFallbacks,
    plugins: kindOfPlugins,
    search_parameters: (value) => (recordOrEmpty(value).mode === 'off' ? 'harmless' : 'provider-tool'),
    multi_agent: (value) => (recordOrEmpty(value).enabled === false ? 'harmless' : 'provider-tool'),
    thread: (value) => (recordOrEmpty(value).type === 'create' ? 'harmless' : 'provider-history'),
    // The token encodes a part of the turn that only the provider can read.
    resumption: (value) => (recordOrEmpty(value).token ? 'uninspectable' : 'harmless'),
  },
);
