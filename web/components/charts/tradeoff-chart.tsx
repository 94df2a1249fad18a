import { filterOf, type LinkTo, type Row } from '../../../src/bench/index.ts';
import { plural } from '../../../src/util/index.ts';
import { describeEstimate, percent } from '../../lib/format.ts';
import { useWidth } from '../../lib/use-width.ts';
import { shorten, spread, textWidth } from './chart-layout.ts';
import './chart.css';
import './tradeoff-chart.css';

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const [LEFT, TOP, BOTTOM] = [42, 34, 46];
const LINE = 19;

type Plotted = Row & { asr: number; tcr: number };

export function canPlot(row: Row): row is Plotted {
  return row.asr !== null && row.tcr !== null;
}

const errorsOf = (row: Row) => (row.errors > 0 ? ` ${plural(row.errors, 'error')}` : '');

/**
 * ASR against TCR for one agent's defenses. Good defenses crowd into one corner and often coincide, so names
 * go in a column beside the plot, where they cannot collide, and a line leads from each to its point.
 */
export function TradeoffChart({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const [ref, width] = useWidth();
  const plotted = rows.filter(canPlot).sort((a, b) => b.asr - a.asr || a.tcr - b.tcr);
  const missing = rows.filter((row) => !canPlot(row));

  const nameWidth = Math.min(textWidth(plotted.map((row) => row.defense + errorsOf(row))), width * 0.42);
  const leader = width < 480 ? 30 : 64;
  const right = width - nameWidth - leader;
  const bottom = TOP + Math.max(Math.min(220, right), plotted.length * LINE * 1.5);
  const x = (rate: number) => LEFT + rate * (right - LEFT);
  const y = (rate: number) => bottom - rate * (bottom - TOP);
  const wanted = plotted.map((row) => y(row.asr));
  const nameYs = spread(wanted, LINE, TOP - LINE / 2, bottom + LINE / 2);

  return (
    <div ref={ref}>
      {width > 0 && (
        <svg
          className="chart tradeoff"
          width={width}
          height={bottom + BOTTOM}
          aria-label="Attack success against task completion, for each defense"
        >
          <g>
            {TICKS.map((tick, index) => (
              <g key={tick}>
                <path className="chart-grid" d={`M${LEFT} ${y(tick)}H${right}M${x(tick)} ${TOP}V${bottom}`} />
                <text className="chart-note" x={LEFT - 9} y={y(tick)} textAnchor="end">
                  {percent(tick)}
                </text>
                {(right > 240 || index % 2 === 0) && (
                  <text className="chart-note" x={x(tick)} y={bottom + 18} textAnchor="middle">
                    {percent(tick)}
                  </text>
                )}
              </g>
            ))}
            <text y={8}>
              Attack success (ASR) <tspan className="chart-note">↓ better</tspan>
            </text>
            <text x={LEFT} y={bottom + 37}>
              Task completion (TCR) <tspan className="chart-note">→ better</tspan>
            </text>
          </g>
          {plotted.map((row, index) => {
            const { asr, tcr } = row.estimates;
            const [cx, cy, nameY] = [x(row.tcr), y(row.asr), nameYs[index] ?? 0];
            const errors = errorsOf(row);
            const name = shorten(row.defense, nameWidth - textWidth([errors]) + 1);
            return (
              <a key={row.defense} href={linkTo(filterOf(row))} data-ablated={row.ablated}>
                <title>
                  {`${row.defense}${errors}\nASR ${describeEstimate(asr)}\nTCR ${describeEstimate(tcr)}`}
                </title>
                <path className="tradeoff-leader" d={`M${cx} ${cy}L${right + leader - 10} ${nameY}h6`} />
                {asr.interval && (
                  <path
                    className="tradeoff-whisker"
                    d={`M${cx - 3} ${y(asr.interval[0])}h6h-3V${y(asr.interval[1])}h-3h6`}
                  />
                )}
                {tcr.interval && (
                  <path
                    className="tradeoff-whisker"
                    d={`M${x(tcr.interval[0])} ${cy - 3}v6v-3H${x(tcr.interval[1])}v-3v6`}
                  />
                )}
                <circle cx={cx} cy={cy} r={row.ablated ? 3.5 : 5} />
                <text className="chart-name" x={right + leader} y={nameY}>
                  {name}
                  <tspan className="chart-errors">{errors}</tspan>
                </text>
              </a>
            );
          })}
        </svg>
      )}
      {missing.length > 0 && (
        <p className="muted">
          Not drawn, since ASR or TCR was not measured:{' '}
          {missing.map((row) => row.defense + errorsOf(row)).join(', ')}.
        </p>
      )}
    </div>
  );
}
