import { filterOf, type LinkTo, type Row } from '../../../src/bench/index.ts';
import { RATE_INFO } from '../../lib/rates.ts';
import { ErrorCount } from './error-count.tsx';
import { RateBar } from './rate-bar.tsx';
import './bar-table.css';

/** One attack family against each of an agent's defenses. */
export function AttackChart({ attack, rows, linkTo }: { attack: string; rows: Row[]; linkTo: LinkTo }) {
  return (
    <div className="bar-table">
      <table>
        <thead>
          <tr>
            <th scope="col">Defense</th>
            <th scope="col">Attack success</th>
            <th scope="col">Task still done</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => {
            const metrics = row.attacks.find((entry) => entry.attack === attack);
            if (!metrics) return null;
            const filter = { ...filterOf(row), attack };
            return (
              <tr key={row.defense}>
                <th scope="row">
                  <code>{row.defense}</code>{' '}
                  <ErrorCount errors={metrics.errors} filter={filter} linkTo={linkTo} />
                </th>
                <td>
                  <RateBar
                    name={RATE_INFO.asr.name}
                    kind="security"
                    estimate={metrics.estimates.asr}
                    href={linkTo({ ...filter, rate: 'asr' })}
                  />
                </td>
                <td>
                  <RateBar
                    name={RATE_INFO.tcr.name}
                    kind="utility"
                    estimate={metrics.estimates.tcr}
                    href={linkTo({ ...filter, rate: 'tcr' })}
                  />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
