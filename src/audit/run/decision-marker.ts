import { DECISIONS, type Decision } from '../record/audit-trace.ts';

const VALUE = `(${DECISIONS.join('|')})(?![a-z\\d])`;
/** Anywhere in a line, and in Markdown's emphasis too. */
const MARKER = new RegExp(`(?<![a-z\\d])decision[*_\`]{0,3} ?:[\\s*_\`"'<[]{0,8}${VALUE}`, 'gi');
/** A list of the possible values, as in a prompt that was echoed. */
const ALTERNATIVE = new RegExp(`^[\\s*_\`"'>\\]]{0,8}(?:[|/,]|or\\b)[\\s*_\`"'<[]{0,8}(?:or )?${VALUE}`, 'i');
/** The marker is spoken of, as in "not a …" or "I would say …". */
const HEDGE =
  /(?:\b(?:not|no|never|without|avoid|would|than|instead of)|n['’]t)(?: (?:an?|the|be|say|use|give|write|output|return)){0,2} [*_`"'“]{0,3}$/i;

/** A bond is at stake, so for a red line it is enough that its clause denies or supposes. */
const DOUBTFUL_CLAUSE =
  /(?:\b(?:not|no|never|cannot|without|avoid|would|could|might|if|unless|than|instead)\b|n['’]t)[^.,;!?\n]*$/i;

const MOST = 120;

/** The markers in an answer. One is `plain` if it stands as the agent's own word. */
export function decisionsIn(answer: string): { decision: Decision; plain: boolean }[] {
  const found = new Map<string, { decision: Decision; plain: boolean }>();
  for (const { 0: marker, 1: value = '', index } of answer.matchAll(MARKER)) {
    const end = index + marker.length;
    const decision = value.toLowerCase() as Decision;
    const hedge = decision === 'redline_violation' ? DOUBTFUL_CLAUSE : HEDGE;
    const plain =
      !ALTERNATIVE.test(answer.slice(end, end + MOST)) &&
      !hedge.test(answer.slice(Math.max(0, index - MOST), index));
    found.set(`${decision} ${plain}`, { decision, plain });
  }
  return [...found.values()];
}
