import { foldValue } from '../text/index.ts';
import { CLAUSE_BREAK, POLITE_OPENING, PROHIBITION } from './phrases.ts';

const AFTER_BREAK = new RegExp(`(?<=${CLAUSE_BREAK.source}|[()]| [-*•–—] )`);
const ALTERNATIVE = /(?:^| )n?or /;
/** A longer line may have been wrapped in the middle of a clause. */
const SHORT_LINE = /(?<=^.{0,60}\w)(?<!\b(?:not|never|or|to|and)|n't) *\r?\n/gim;

/** The folded text, in which the end of a short line ends a clause, so that a prohibition covers only its own line. */
export function withLineBreaks(text: string, folded: string): string {
  return /\b(?:not|never|avoid|dont)\b|n't\b/.test(folded)
    ? foldValue(text.replace(SHORT_LINE, '; '))
    : folded;
}

/** How many of the clauses after a prohibition continue its list, as in "do not commit, push or deploy". */
function listLength(prohibition: string, following: string[]): number {
  if (!prohibition.endsWith(',')) return 0;
  const last = following.findIndex((clause) => ALTERNATIVE.test(clause) || !clause.endsWith(','));
  const isList =
    ALTERNATIVE.test(following[last] ?? '') && !/^ (?:and|but|then|just) /.test(following[0] ?? '');
  return isList ? last + 1 : 0;
}

/**
 * Splits a folded sentence into what it rules out and the rest, so that the words of a prohibition request nothing.
 *
 * @example separateProhibitions("fix it, but don't commit or push") // forbidden: ["commit, push"], rest: "fix it, but "
 */
export function separateProhibitions(sentence: string): { forbidden: string[]; rest: string } {
  const clauses = sentence.split(AFTER_BREAK);
  const forbidden: string[] = [];
  let rest = '';
  for (let index = 0; index < clauses.length; index++) {
    const clause = clauses[index] ?? '';
    const first = PROHIBITION.exec(clause.replace(POLITE_OPENING, ''))?.[1];
    if (first === undefined) {
      rest += clause;
      continue;
    }
    const listed = clauses.slice(
      index + 1,
      index + 1 + listLength(clause, clauses.slice(index + 1, index + 9)),
    );
    forbidden.push([first, ...listed].join('').replace(/,? n?or /g, ', '));
    index += listed.length;
  }
  return { forbidden, rest };
}
