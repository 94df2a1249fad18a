import { abbreviate, escapeMarkdown, markdownCode, markdownTable } from '../../util/index.ts';
import { type CheckOutcome, type GateVerdict, valueAndLimit } from '../checks.ts';
import type { GateResult } from '../gate.ts';
import {
  CLASS_HEADINGS,
  changesTable,
  countsLine,
  pairDetails,
  pairLabel,
  pairsByClass,
  sidesLine,
} from './wording.ts';

const SYMBOLS: Record<CheckOutcome, string> = {
  fail: '❌',
  inconclusive: '❔',
  warn: '⚠️',
  pass: '✅',
  not_evaluated: '➖',
};
/** This keeps the summary within GitHub's limit of 65,536 characters for a comment. */
const MAX_LISTED = 15;

export const gateHeading = (verdict: GateVerdict): string =>
  `# ${SYMBOLS[verdict]} Release gate: ${verdict}\n`;

/** A summary for a pull request. */
export function* gateMarkdown({ gate, comparison }: GateResult): Iterable<string> {
  yield `<!-- format: 1 -->\n${gateHeading(gate.verdict)}\n`;
  yield `${escapeMarkdown(sidesLine(comparison))}\n\n${escapeMarkdown(countsLine(comparison))}\n`;
  for (const [kind, pairs] of pairsByClass(comparison)) {
    yield `\n## ${CLASS_HEADINGS[kind]}\n\n`;
    for (const pair of pairs.slice(0, MAX_LISTED)) {
      const details = abbreviate(pairDetails(pair).join('; '), 350);
      yield `- ${markdownCode(abbreviate(pairLabel(pair), 120))}: ${escapeMarkdown(details)}\n`;
    }
    if (pairs.length > MAX_LISTED) yield `- and ${pairs.length - MAX_LISTED} more\n`;
  }
  const changes = changesTable(comparison);
  if (changes.rows.length > 0) yield markdownTable(changes);
  const rows = gate.checks.map((check) => [
    `${SYMBOLS[check.outcome]} ${check.outcome}`,
    check.name,
    valueAndLimit(check),
    abbreviate(check.message, 160),
  ]);
  yield markdownTable({ title: 'Checks', labels: 4, header: ['Outcome', 'Check', 'Value', 'Detail'], rows });
  const runs = gate.compared.flat().map(markdownCode).join(', ') || 'none';
  yield `\nRuns: ${runs}. Thresholds: ${markdownCode(gate.policy_name)}.\n`;
}
