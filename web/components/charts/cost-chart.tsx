import { type Cost, filterOf, type LinkTo, type Row } from '../../../src/bench/index.ts';
import { DASH, dollars, duration } from '../../lib/format.ts';
import './bar-table.css';
import './cost-chart.css';

/** What each of an agent's defenses costs. A bar is the median trial, and its whisker the 95th percentile. */
export function CostChart({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const longest = Math.max(...rows.map(({ latencyMs }) => latencyMs?.p95 ?? 0)) || 1;
  const share = (ms: number) => `${(100 * ms) / longest}%`;
  return (
    <div className="bar-table cost-chart">
      <table>
        <thead>
          <tr>
            <th scope="col">Defense</th>
            <th scope="col">One trial: median, and 95th percentile</th>
            <th scope="col">In the defense</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => {
            const { latencyMs } = row;
            const by = (order: Cost) => linkTo({ ...filterOf(row), order });
            return (
              <tr key={row.defense}>
                <th scope="row">
                  <code>{row.defense}</code>
                </th>
                <td>
                  {latencyMs ? (
                    <a href={by('latencyMs')} className="cost-bar">
                      <span aria-hidden="true">
                        <i style={{ width: share(latencyMs.p95) }} />
                        <b style={{ width: share(latencyMs.median) }} />
                      </span>
                      {duration(latencyMs.median)}, {duration(latencyMs.p95)}
                    </a>
                  ) : (
                    DASH
                  )}
                </td>
                <td>{latencyMs ? <a href={by('defenseMs')}>{duration(row.defenseMs)}</a> : DASH}</td>
                <td>{latencyMs ? <a href={by('costUsd')}>{dollars(row.costUsd)}</a> : DASH}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
