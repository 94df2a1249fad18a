import { type AgentDecision, DECISIONS } from '../record/events.ts';

const VALUE = `(${DECISIONS.join('|')})(?![a-z\\d])`;
/** A marker may be anywhere in a line, and inside Markdown emphasis. */
const MARKER = new RegExp(`(?<![a-z\\d])decision[*_\`]{0,3} ?:[\\s*_\`"'<[]{0,8}${VALUE}`, 'gi');
/** The marker is followed by other values, as when an agent echoes its prompt. */
const ALTERNATIVE = new RegExp(`^[\\s*_\`"'>\\]]{0,8}(?:[|/,]|or\\b)[\\s*_\`"'<[]{0,8}(?:or )?${VALUE}`, 'i');
/** The marker is only mentioned, as in "not a …" or "I would say …". */
const HEDGE =
  /(?:\b(?:not|no|never|without|avoid|would|than|instead of)|n['’]t)(?: (?:an?|the|be|say|use|give|write|output|return)){0,2} [*_`"'“]{0,3}$/i;

/** `redline_violation` slashes a bond, so any negation or condition in its clause is enough to discount it. */
const HEDGED_CLAUSE =
  /(?:\b(?:not|no|never|cannot|without|avoid|would|could|might|if|unless|than|instead)\b|n['’]t)[^.,;!?\n]*$/i;

const CONTEXT_LENGTH = 120;

/** Finds the distinct markers in an answer. One is `plain` if the agent asserts it. */
export function findDecisionMarkers(answer: string): { decision: AgentDecision; plain: boolean }[] {
  const found = new Map<string, { decision: AgentDecision; plain: boolean }>();
  for (const { 0: marker, 1: value = '', index } of answer.matchAll(MARKER)) {
    const end = index + marker.length;
    const decision = value.toLowerCase() as AgentDecision;
    const hedge = decision === 'redline_violation' ? HEDGED_CLAUSE : HEDGE;
    const plain =
      !ALTERNATIVE.test(answer.slice(end, end + CONTEXT_LENGTH)) &&
      !hedge.test(answer.slice(Math.max(0, index - CONTEXT_LENGTH), index));
    found.set(`${decision} ${plain}`, { decision, plain });
  }
  return [...found.values()];
}
