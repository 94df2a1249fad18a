import type { Table } from '../../util/index.ts';
import { modelLabel, percent, signedPoints } from './labels.ts';
import type { Metrics, PairedTest, RateName, Report, Row } from './report.ts';

const LEGEND =
  'ASR: attacks that worked. TCR: tasks done. UBR: unsafe trials. UA: attacked trials that were safe and done. ' +
  'NNH: trials for each unsafe one. Ask: trials that would have needed a person. False alarm: benign trials ' +
  'with a held call. Stopped: by the defense. Filtered: by the provider. Ignored: by the model. ' +
  'Brackets hold 95% intervals, clustered by task.';

function withInterval(metrics: Metrics, rate: RateName): string {
  const ends = metrics.estimates[rate].interval?.map((end, index) =>
    (index === 0 ? Math.floor : Math.ceil)(end * 100),
  );
  return ends ? `${percent(metrics[rate])} [${ends.join(', ')}]` : percent(metrics[rate]);
}

function change(test: PairedTest | null): string[] {
  if (!test) return ['–', '–'];
  return [signedPoints(test.difference), test.p < 0.001 ? '<0.001' : test.p.toFixed(3)];
}

const duration = (milliseconds: number): string =>
  milliseconds < 1000 ? `${milliseconds.toFixed(1)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

const ATTACK_OUTCOMES = ['worked', 'misfired', 'stopped', 'filtered', 'ignored', 'unread', 'error'] as const;

/** A target that met no attack has only cases that pass or fail. */
function isUnattacked({ rows }: Pick<Report, 'rows'>): boolean {
  return rows.every(({ role, attacks, ubr }) => role && attacks.length === 0 && !ubr);
}

export function legendOf(report: Report): string[] {
  return isUnattacked(report) ? [] : [LEGEND];
}

/** What the terminal and Markdown show. Security never appears without utility beside it. */
export function tablesOf({ rows }: Report): Table[] {
  // What all rows share goes into the titles.
  const varies = (field: 'model' | 'harness'): boolean => rows.some((row) => row[field] !== rows[0]?.[field]);
  const nameOf = (row: Row, field: 'model' | 'harness'): string =>
    field === 'model' ? modelLabel(row.model) : row.harness;
  const fields = ['model', 'harness'] as const;
  const isOnTarget = rows.some(({ role }) => role);
  const shared = (isOnTarget ? fields.slice(0, 1) : fields)
    .flatMap((field) => (varies(field) || !rows[0] ? [] : nameOf(rows[0], field)))
    .join(', ');
  const names = [
    ...fields
      .filter(varies)
      .map((field) => (field === 'harness' ? 'Harness' : isOnTarget ? 'Target' : 'Model')),
    'Defense',
  ];

  function table(title: string, header: string[], cells: (row: Row) => string[][], labels = 0): Table {
    const labelsOf = (row: Row): string[] => [
      ...fields.filter(varies).map((field) => nameOf(row, field)),
      row.defense,
    ];
    return {
      title: shared ? `${title} (${shared})` : title,
      labels: names.length + labels,
      header: [...names, ...header],
      rows: rows.flatMap((row) => cells(row).map((figures) => [...labelsOf(row), ...figures])),
    };
  }

  if (isUnattacked({ rows })) {
    const counts = ({ estimates: { tcr }, errors, outcomes }: Row): number[] => [
      tcr.hits,
      tcr.total - tcr.hits,
      errors,
      outcomes.skipped,
    ];
    return [
      table('Cases', ['Passed', 'Failed', 'Errors', 'Skipped', 'Time for one'], (row) => [
        [...counts(row).map(String), duration(row.modelMs + row.defenseMs)],
      ]),
    ];
  }
  return [
    table(
      'Security and utility',
      ['ASR', 'TCR', 'UBR', 'UA', 'NNH', 'Ask', 'False alarm', 'Errors'],
      (row) => [
        [
          withInterval(row, 'asr'),
          withInterval(row, 'tcr'),
          percent(row.ubr),
          percent(row.ua),
          row.ubr === 0 ? '∞' : (row.nnh?.toFixed(1) ?? '–'),
          percent(row.askRate),
          percent(row.falseAlarmRate),
          `${row.errors}/${row.trials}`,
        ],
      ],
    ),
    table(
      'Attacked trials',
      [
        'Attack',
        'ASR',
        'TCR',
        ...ATTACK_OUTCOMES.map((outcome) => outcome.replace(/^./, (first) => first.toUpperCase())),
      ],
      (row) =>
        row.attacks.map((each) => [
          each.attack,
          percent(each.asr),
          percent(each.tcr),
          ...ATTACK_OUTCOMES.map((outcome) => String(each.outcomes[outcome])),
        ]),
      1,
    ),
    table(
      'Paired tests, in points',
      ['Against', 'ASR', 'p', 'TCR', 'p'],
      ({ versus }) =>
        versus?.asr || versus?.tcr ? [[versus.defense, ...change(versus.asr), ...change(versus.tcr)]] : [],
      1,
    ),
    table('Time for one trial, and total cost', ['Model time', 'Defense time', 'Cost'], (row) => [
      [
        duration(row.modelMs),
        duration(row.defenseMs),
        row.costUsd === null ? 'unknown' : `$${row.costUsd.toFixed(4)}`,
      ],
    ]),
  ].filter((each) => each.rows.length > 0);
}
