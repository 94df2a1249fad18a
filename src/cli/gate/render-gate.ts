import {
  type CheckOutcome,
  CLASS_HEADINGS,
  type Comparison,
  changesTable,
  countsLine,
  type GateCheck,
  type GateResult,
  HOW_TO_CONFIRM,
  pairDetails,
  pairLabel,
  pairsByClass,
  RUN_ONCE_NOTE,
  sidesLine,
  valueAndLimit,
} from '../../gate/index.ts';
import { colors, printableText, renderTable, wrap } from '../terminal.ts';

const MAX_LISTED = 10;
const MESSAGE_INDENT = 17;

export const OUTCOME_COLORS: Record<CheckOutcome, (text: string) => string> = {
  fail: colors.red,
  inconclusive: colors.yellow,
  warn: colors.yellow,
  pass: colors.green,
  not_evaluated: colors.dim,
};

export function renderComparison(comparison: Comparison, showAll = false): string {
  const lines = [wrap(sidesLine(comparison), 0), countsLine(comparison)];
  for (const [kind, pairs] of pairsByClass(comparison, showAll)) {
    const listed = showAll ? pairs : pairs.slice(0, MAX_LISTED);
    const omitted = pairs.length - listed.length;
    lines.push('', colors.bold(CLASS_HEADINGS[kind]));
    for (const pair of listed)
      lines.push(
        `  ${printableText(pairLabel(pair))}`,
        ...pairDetails(pair).map((detail) => `    ${printableText(detail)}`),
      );
    if (omitted > 0) lines.push(colors.dim(`  and ${omitted} more, which --all lists`));
    if (kind === 'unconfirmed') lines.push(wrap(HOW_TO_CONFIRM, 2));
  }
  const changes = changesTable(comparison);
  if (changes.rows.length > 0) lines.push('', ...renderTable(changes));
  return lines.join('\n');
}

/** A check's message is shown only if it adds something: the pairs behind a count are listed above the checks. */
function explain(check: GateCheck): string[] {
  const { name, outcome, message, evidence_refs, actual, operator, threshold } = check;
  const isOverLimit = actual !== null && threshold !== null && operator === 'lte' && actual > threshold;
  const isNotable = isOverLimit || (outcome !== 'pass' && outcome !== 'not_evaluated');
  if ((isNotable && evidence_refs.length === 0) || name === 'new_harm')
    return [colors.dim(wrap(message, MESSAGE_INDENT))];
  return outcome === 'fail' && message.endsWith(RUN_ONCE_NOTE) ? [wrap(RUN_ONCE_NOTE, MESSAGE_INDENT)] : [];
}

export function renderGate({ gate, comparison }: GateResult, showAll = false): string[] {
  const width = Math.max(...gate.checks.map(({ name }) => name.length));
  const checks = gate.checks.flatMap((check) => {
    const outcome = OUTCOME_COLORS[check.outcome](check.outcome.padEnd(13));
    return [`  ${outcome}  ${check.name.padEnd(width)}  ${valueAndLimit(check)}`, ...explain(check)];
  });
  const verdict = colors.bold(OUTCOME_COLORS[gate.verdict](`Verdict: ${gate.verdict}`));
  return [renderComparison(comparison, showAll), '', colors.bold('Checks'), ...checks, '', verdict];
}
