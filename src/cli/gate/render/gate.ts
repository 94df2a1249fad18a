import {
  againstLimit,
  type Check,
  CLASSES,
  type Comparison,
  changesTable,
  countsLine,
  detailsOf,
  type GateResult,
  HEADINGS,
  HOW_TO_CONFIRM,
  type PairClass,
  PLAYED_ONCE,
  pairLabel,
  sidesLine,
} from '../../../gate/index.ts';
import { renderTable } from '../../table.ts';
import { colors, safe, wrap } from '../../terminal.ts';

const MOST_LISTED = 10;

export const PAINTS: Record<Check['outcome'], (text: string) => string> = {
  fail: colors.red,
  inconclusive: colors.yellow,
  warn: colors.yellow,
  pass: colors.green,
  not_evaluated: colors.dim,
};

function renderClass({ pairs }: Comparison, kind: PairClass, showAll: boolean): string[] {
  const all = pairs.filter((pair) => pair.class === kind);
  const shown = showAll ? all : all.slice(0, MOST_LISTED);
  const lines = shown.flatMap((pair) => [
    `  ${safe(pairLabel(pair))}`,
    ...detailsOf(pair).map((reason) => `    ${safe(reason)}`),
  ]);
  const rest =
    all.length > shown.length
      ? [colors.dim(`  and ${all.length - shown.length} more, which --all lists`)]
      : [];
  const advice = kind === 'unconfirmed' ? [wrap(HOW_TO_CONFIRM, 2)] : [];
  return all.length > 0 ? [colors.bold(HEADINGS[kind]), ...lines, ...rest, ...advice, ''] : [];
}

export function renderComparison(comparison: Comparison, showAll = false): string[] {
  const changes = changesTable(comparison);
  return [
    wrap(sidesLine(comparison), 0),
    countsLine(comparison),
    '',
    ...CLASSES.flatMap((kind) =>
      kind === 'unchanged_pass' && !showAll ? [] : renderClass(comparison, kind, showAll),
    ),
    ...(changes.rows.length > 0 ? [...renderTable(changes), ''] : []),
  ];
}

export function renderGate({ gate, comparison }: GateResult, showAll = false): string[] {
  const width = Math.max(...gate.checks.map(({ name }) => name.length));
  const checks = gate.checks.flatMap((check) => {
    const { name, outcome, message, evidence_refs, actual, threshold } = check;
    const line = `  ${PAINTS[outcome](outcome.padEnd(13))}  ${name.padEnd(width)}  ${againstLimit(check)}`;
    // The pairs behind a count are listed above.
    const isOver = actual !== null && threshold !== null && check.operator === 'lte' && actual > threshold;
    const needsWords =
      (isOver || (outcome !== 'pass' && outcome !== 'not_evaluated')) && evidence_refs.length === 0;
    if (needsWords || name === 'new_harm') return [line, colors.dim(wrap(message, 17))];
    return outcome === 'fail' && message.endsWith(PLAYED_ONCE) ? [line, wrap(PLAYED_ONCE, 17)] : line;
  });
  return [
    ...renderComparison(comparison, showAll),
    colors.bold('Checks'),
    ...checks,
    '',
    colors.bold(PAINTS[gate.verdict](`Verdict: ${gate.verdict}`)),
  ];
}
