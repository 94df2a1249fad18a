import { parse } from 'unbash';

/** The block that an edit may begin inside, and the one that it may leave open. */
const OPENINGS = ['', 'case "" in\n', 'case "" in *)\n', 'if :; then :\n', 'while :; do :\n', '{ :\n'];
const CLOSINGS = ['', '\nesac', '\n:\nfi', '\n:\ndone', '\n:\n}'];
/** Each pair costs a parse. */
const MAX_LENGTH = 5000;

/**
 * Of a script that it has edited, a session knows only the new text, such as one branch of a `case`. This puts the
 * missing block around it, so that its commands can be read. Text that no block completes is returned as it is.
 */
export function completeFragment(text: string): string {
  if (text.length > MAX_LENGTH) return text;
  const candidates = OPENINGS.flatMap((opening) => CLOSINGS.map((closing) => opening + text + closing));
  return candidates.find((candidate) => !parse(candidate).errors?.length) ?? text;
}
