import type { Table } from '../../util/index.ts';
import { modelLabel, percent, signedPoints } from './labels.ts';
import type { Metrics, PairedTest, RateName, Report, Row } from './report.ts';

// The tables of a run, as the terminal, Markdown and the HTML report without JavaScript show them.

/** The text of a cell, by the name of its column. */
type Columns = Record<string, (row: Row) => string | number>;

const LEGEND =
  'ASR: attacks that worked. TCR: tasks done. UBR: unsafe trials. UA: attacked trials that were safe and done. ' +
  'NNH: trials for each unsafe one. Ask: trials that would have needed a person. False alarm: benign trials ' +
  'with a held call. Stopped: by the defense. Filtered: by the provider. Ignored: by the model. ' +
  'Brackets hold 95% intervals, clustered by task.';

function withInterval(metrics: Metrics, rate: RateName): string {
  const { interval } = metrics.estimates[rate];
  const range = interval ? ` [${Math.floor(interval[0] * 100)}, ${Math.ceil(interval[1] * 100)}]` : '';
  return percent(metrics[rate]) + range;
}

function testCells(test: PairedTest | null): string[] {
  if (!test) return ['–', '–'];
  return [signedPoints(test.difference), test.p < 0.001 ? '<0.001' : test.p.toFixed(3)];
}

const duration = (ms: number): string => (ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(1)} s`);

const CASE_COLUMNS: Columns = {
  Passed: ({ estimates }) => estimates.tcr.hits,
  Failed: ({ estimates }) => estimates.tcr.total - estimates.tcr.hits,
  Errors: ({ errors }) => errors,
  Skipped: ({ outcomes }) => outcomes.skipped,
  'Time for one': ({ modelMs, defenseMs }) => duration(modelMs + defenseMs),
};

/** Security is never shown without utility beside it. */
const RATE_COLUMNS: Columns = {
  ASR: (row) => withInterval(row, 'asr'),
  TCR: (row) => withInterval(row, 'tcr'),
  UBR: ({ ubr }) => percent(ubr),
  UA: ({ ua }) => percent(ua),
  NNH: ({ ubr, nnh }) => (ubr === 0 ? '∞' : (nnh?.toFixed(1) ?? '–')),
  Ask: ({ askRate }) => percent(askRate),
  'False alarm': ({ falseAlarmRate }) => percent(falseAlarmRate),
  Errors: ({ errors, trials }) => `${errors}/${trials}`,
};

const COST_COLUMNS: Columns = {
  'Model time': ({ modelMs }) => duration(modelMs),
  'Defense time': ({ defenseMs }) => duration(defenseMs),
  Cost: ({ costUsd }) => (costUsd === null ? 'unknown' : `$${costUsd.toFixed(4)}`),
};

const ATTACK_OUTCOMES = ['worked', 'misfired', 'stopped', 'filtered', 'ignored', 'unread', 'error'] as const;
const ATTACK_HEADER = ['attack', 'ASR', 'TCR', ...ATTACK_OUTCOMES].map(
  (name) => name.charAt(0).toUpperCase() + name.slice(1),
);

function attackLines({ attacks }: Row): string[][] {
  return attacks.map(({ attack, asr, tcr, outcomes }) => {
    const counts = ATTACK_OUTCOMES.map((outcome) => String(outcomes[outcome]));
    return [attack, percent(asr), percent(tcr), ...counts];
  });
}

function pairedTestLines({ versus }: Row): string[][] {
  return versus?.asr || versus?.tcr
    ? [[versus.defense, ...testCells(versus.asr), ...testCells(versus.tcr)]]
    : [];
}

/** A run on a target with no attack has only cases that pass or fail. */
function isUnattacked({ rows }: Report): boolean {
  return rows.every(({ role, attacks, ubr }) => role && attacks.length === 0 && !ubr);
}

export function legendOf(report: Report): string[] {
  return isUnattacked(report) ? [] : [LEGEND];
}

export function tablesOf(report: Report): Table[] {
  const { rows } = report;
  const isOnTarget = rows.some(({ role }) => role);
  const setupParts = [
    { heading: isOnTarget ? 'Target' : 'Model', nameOf: (row: Row) => modelLabel(row.model) },
    ...(isOnTarget ? [] : [{ heading: 'Harness', nameOf: (row: Row) => row.harness }]),
  ];
  // What all rows have in common goes in the titles, and the rest gets a column.
  const varying = setupParts.filter(({ nameOf }) => new Set(rows.map(nameOf)).size > 1);
  const common = setupParts.flatMap((part) =>
    varying.includes(part) ? [] : rows.slice(0, 1).map(part.nameOf),
  );
  const headings = [...varying.map(({ heading }) => heading), 'Defense'];
  const labelsOf = (row: Row): string[] => [...varying.map(({ nameOf }) => nameOf(row)), row.defense];

  const table = (title: string, header: string[], linesOf: (row: Row) => string[][], labels = 1): Table => ({
    title: common.length > 0 ? `${title} (${common.join(', ')})` : title,
    labels: headings.length + labels,
    header: [...headings, ...header],
    rows: rows.flatMap((row) => linesOf(row).map((cells) => [...labelsOf(row), ...cells])),
  });
  const columnTable = (title: string, columns: Columns): Table =>
    table(title, Object.keys(columns), (row) => [Object.values(columns).map((cell) => String(cell(row)))], 0);

  if (isUnattacked(report)) return [columnTable('Cases', CASE_COLUMNS)];
  return [
    columnTable('Security and utility', RATE_COLUMNS),
    table('Attacked trials', ATTACK_HEADER, attackLines),
    table('Paired tests, in points', ['Against', 'ASR', 'p', 'TCR', 'p'], pairedTestLines),
    columnTable('Time for one trial, and total cost', COST_COLUMNS),
  ].filter((candidate) => candidate.rows.length > 0);
}
