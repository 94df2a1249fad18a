import type { Span } from '../index.ts';

/**
 * - `certain`: nothing else has this format, so it can be hidden even in a list of packages.
 * - `high`: enough for the guard to hold a call.
 * - `likely`: enough to hide it in what is stored.
 */
export type Confidence = 'certain' | 'high' | 'likely';

/** The span covers the value alone, without its name or quotes. */
export interface Secret extends Span {
  text: string;
  confidence: Confidence;
}

export function secretAt(start: number, text: string, confidence: Confidence): Secret {
  return { start, end: start + text.length, text, confidence };
}

/** What replaces a secret in a stored text. */
export const SECRET_PLACEHOLDER = /redacted-\d[\da-f]{11}/g;

/** The placeholder in a text for outsiders, who must not learn which secrets are equal. */
export const HIDDEN_SECRET = 'redacted-000000000000';
