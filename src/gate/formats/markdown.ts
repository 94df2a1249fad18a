import { abbreviate, escapeMarkdown, markdownCode, markdownTable } from '../../util/index.ts';
import type { Check, Verdict } from '../checks.ts';
import { CLASSES } from '../comparison/classify.ts';
import type { Comparison } from '../comparison/compare.ts';
import type { GateResult } from '../gate.ts';
import {
  againstLimit,
  changesTable,
  countsLine,
  detailsOf,
  HEADINGS,
  pairLabel,
  sidesLine,
} from './wording.ts';

const SIGNS: Record<Check['outcome'], string> = {
  fail: '❌',
  inconclusive: '❔',
  warn: '⚠️',
  pass: '✅',
  not_evaluated: '➖',
};
/** GitHub takes a comment of up to 65,536 characters. */
const MOST_LISTED = 15;

function pairsOf({ pairs }: Comparison): string[] {
  return CLASSES.filter((kind) => kind !== 'unchanged_pass').flatMap((kind) => {
    const all = pairs.filter((pair) => pair.class === kind);
    const lines = all
      .slice(0, MOST_LISTED)
      .map(
        (pair) =>
          `- ${markdownCode(abbreviate(pairLabel(pair), 120))}: ${escapeMarkdown(abbreviate(detailsOf(pair).join('; '), 350))}\n`,
      );
    const rest = all.length > MOST_LISTED ? [`- and ${all.length - MOST_LISTED} more\n`] : [];
    return all.length > 0 ? [`\n## ${HEADINGS[kind]}\n\n`, ...lines, ...rest] : [];
  });
}

export const gateHeading = (verdict: Verdict): string => `# ${SIGNS[verdict]} Release gate: ${verdict}\n`;

/** For a pull request. */
export function gateMarkdown({ gate, comparison }: GateResult): string {
  const changes = changesTable(comparison);
  const checks = gate.checks.map((each) => [
    `${SIGNS[each.outcome]} ${each.outcome}`,
    each.name,
    againstLimit(each),
    abbreviate(each.message, 160),
  ]);
  return [
    `<!-- format: 1 -->\n${gateHeading(gate.verdict)}\n`,
    `${escapeMarkdown(sidesLine(comparison))}\n\n${escapeMarkdown(countsLine(comparison))}\n`,
    ...pairsOf(comparison),
    changes.rows.length > 0 ? markdownTable(changes) : '',
    markdownTable({
      title: 'Checks',
      labels: 4,
      header: ['Outcome', 'Check', 'Value', 'Detail'],
      rows: checks,
    }),
    `\nRuns: ${gate.compared.flat().map(markdownCode).join(', ') || 'none'}. Thresholds: ${markdownCode(gate.policy_name)}.\n`,
  ].join('');
}
