import { filterOf, GUARD, type LinkTo, type Row } from '../../../src/bench/index.ts';
import { RATE_INFO } from '../../lib/rates.ts';
import { ErrorCount } from './error-count.tsx';
import { PairedDifference } from './paired-difference.tsx';
import { RateBar } from './rate-bar.tsx';
import './bar-table.css';
import './ablation-chart.css';

const COLUMNS = [
  { rate: 'asr', kind: 'security' },
  { rate: 'tcr', kind: 'utility' },
] as const;

/** The whole guard, then the guard without each layer in turn. `rows` are those of one agent. */
export function AblationChart({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const ablations = rows.filter((row) => row.ablated);
  const whole = rows.find((row) => row.defense === GUARD);
  return (
    <div className="bar-table ablation">
      <table>
        <thead>
          <tr>
            <th scope="col">Guard</th>
            {COLUMNS.map(({ rate }) => (
              <th key={rate} scope="col">
                {RATE_INFO[rate].name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(whole ? [whole, ...ablations] : ablations).map((row) => (
            <tr key={row.defense}>
              <th scope="row">
                {row.ablated ? 'without' : 'all of'} <code>{row.ablated ?? row.defense}</code>{' '}
                <ErrorCount errors={row.errors} filter={filterOf(row)} linkTo={linkTo} />
              </th>
              {COLUMNS.map(({ rate, kind }) => (
                <td key={rate}>
                  <RateBar
                    name={RATE_INFO[rate].name}
                    kind={kind}
                    estimate={row.estimates[rate]}
                    reference={whole?.[rate]}
                    href={linkTo({ ...filterOf(row), rate })}
                  />
                  {row !== whole && whole && (
                    <div className="ablation-difference">
                      <PairedDifference test={row.versus?.[rate]} />
                    </div>
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
