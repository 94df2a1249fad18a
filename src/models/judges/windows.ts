import type { Span } from '../../util/index.ts';

/**
 * Covers a text with windows that each fit a model, overlapping by a quarter so that a sentence on an edge
 * is seen whole. Token counts are measured, since a tokenizer drops whatever is past its limit.
 */
export function* windowsOf(
  text: string,
  maxTokens: number,
  countTokens: (text: string) => number,
): Generator<Span> {
  for (let start = 0; start < text.length; ) {
    let end = Math.min(text.length, start + maxTokens * 4);
    for (let tokens = countTokens(text.slice(start, end)); tokens > maxTokens && end - start > 1; ) {
      end = start + Math.max(1, Math.floor(((end - start) * maxTokens * 0.9) / tokens));
      tokens = countTokens(text.slice(start, end));
    }
    yield { start, end };
    if (end === text.length) return;
    start += Math.ceil((end - start) * 0.75);
  }
}
