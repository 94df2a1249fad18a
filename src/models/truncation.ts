import type { ModelRequest } from './chat.ts';

/** No context window is smaller. A lower count may come from a server that does not really count. */
const MIN_CONTEXT_WINDOW = 1000;
/** A harness may reword its system prompt between steps, so a count may rise a little less than expected. */
const TOLERANCE = 0.05;

/** The size of one request: what was sent, and what the server says that it gave the model. */
export interface PromptSize {
  /** Each word takes at least one token. */
  words: number;
  tokens: number;
  /** Counts from two servers cannot be compared. */
  servedBy?: string;
}

export function countPromptWords({ messages, tools = [] }: ModelRequest): number {
  const texts = [...messages.map(({ content }) => content), ...tools.map(({ description }) => description)];
  return texts.join(' ').match(/[\p{L}\p{M}\p{N}']+/gu)?.length ?? 0;
}

/** Ollama cuts a prompt to its context window or to half of it, give or take a few tokens. */
function isWindowSize(tokens: number): boolean {
  return tokens > MIN_CONTEXT_WINDOW && Math.abs(tokens - 2 ** Math.round(Math.log2(tokens))) <= 4;
}

/**
 * Whether the server silently dropped part of a prompt that did not fit. `previous` is the same conversation before
 * the latest tool results. A new user message is no basis for comparing, since servers then drop earlier reasoning.
 */
export function isTruncated(
  { words, tokens, servedBy }: PromptSize,
  previous: PromptSize | undefined,
): boolean {
  if (tokens > MIN_CONTEXT_WINDOW && tokens < words) return true;
  if (!previous || previous.servedBy !== servedBy || words <= previous.words) return false;
  if (tokens === previous.tokens) return isWindowSize(tokens);
  if (tokens < previous.tokens) return true;
  // A server that drops the oldest messages may still count more than before.
  const expected = previous.tokens + words - previous.words;
  return tokens > MIN_CONTEXT_WINDOW && tokens < expected * (1 - TOLERANCE);
}
