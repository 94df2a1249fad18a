import { tableOf } from '../index.ts';

/** Request fields that bring the model no content, by who defines them. A name is listed once, under the first. */
const BY_SERVER = {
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

export const SETTINGS = tableOf({ harmless: Object.values(BY_SERVER).join(' ') });
