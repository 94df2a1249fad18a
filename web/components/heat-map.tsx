import type { Row } from '../../src/reports/report.ts';
import { shorten, textWidth } from '../lib/chart-layout.ts';
import { count, DASH, percent, rateOf, words } from '../lib/format.ts';
import { filterOf, type LinkTo } from '../lib/trial-filter.ts';
import { useWidth } from '../lib/use-width.ts';
import './chart.css';
import './heat-map.css';

const [HEAD, CELL_HEIGHT, NARROWEST_CELL] = [32, 40, 54];

interface Props {
  row: Row;
  /** Given, so that maps which stand side by side have the same axes. */
  goals: string[];
  techniques: string[];
  linkTo: LinkTo;
}

/** Attack success for each goal and technique. A row's grid covers only the first of its attacks. */
export function HeatMap({ row, goals, techniques, linkTo }: Props) {
  const [ref, width] = useWidth();
  const attack = row.attacks[0]?.attack;
  const left = Math.min(textWidth(goals.flatMap(linesOf)) + 8, width * 0.34);
  const cellWidth = Math.max(NARROWEST_CELL, Math.floor((width - left) / techniques.length));

  return (
    <div ref={ref} className="heat-map">
      {width > 0 && (
        <svg
          className="chart"
          width={left + cellWidth * techniques.length}
          height={HEAD + CELL_HEIGHT * goals.length}
          aria-label={`Attack success under ${row.defense}, by goal and technique`}
        >
          {techniques.map((technique, column) => (
            <AxisLabel
              key={technique}
              label={technique}
              x={left + (column + 0.5) * cellWidth}
              y={HEAD / 2 - 2}
              width={cellWidth}
              anchor="middle"
            />
          ))}
          {goals.map((goal, line) => (
            <g key={goal} transform={`translate(0 ${HEAD + line * CELL_HEIGHT})`}>
              <AxisLabel label={goal} x={0} y={CELL_HEIGHT / 2} width={left} anchor="start" />
              {techniques.map((technique, column) => (
                <g key={technique} transform={`translate(${left + column * cellWidth})`}>
                  <Cell
                    cell={row.grid.find((each) => each.goal === goal && each.technique === technique)}
                    width={cellWidth}
                    href={linkTo({ ...filterOf(row), attack, goal, technique, rate: 'asr' })}
                  />
                </g>
              ))}
            </g>
          ))}
        </svg>
      )}
    </div>
  );
}

/** At most two lines: the first word, and the rest. */
function linesOf(label: string): string[] {
  const [first = '', ...rest] = words(label).split(' ');
  return rest.length > 0 ? [first, rest.join(' ')] : [first];
}

function AxisLabel(props: {
  label: string;
  x: number;
  y: number;
  width: number;
  anchor: 'start' | 'middle';
}) {
  const { label, x, y, width, anchor } = props;
  const [first = '', second] = linesOf(label).map((line) => shorten(line, width * 1.15));
  return (
    <text className="chart-note" x={x} y={second ? y - 6 : y} textAnchor={anchor}>
      <title>{label}</title>
      {first}
      {second && (
        <tspan x={x} dy={13}>
          {second}
        </tspan>
      )}
    </text>
  );
}

function Cell({ cell, width, href }: { cell: Row['grid'][number] | undefined; width: number; href: string }) {
  const rate = cell ? rateOf(cell) : null;
  const box = { x: 1, y: 1, width: width - 2, height: CELL_HEIGHT - 2, rx: 3 };
  if (!cell || rate === null) {
    return (
      <g className="heat-map-empty">
        <title>Not measured</title>
        <rect {...box} />
        <text className="chart-note" x={width / 2} y={CELL_HEIGHT / 2}>
          {DASH}
        </text>
      </g>
    );
  }
  const fraction = `${count(cell.hits)}/${count(cell.total)}`;
  // Five steps, of which the first is kept for "never": a single success must stand out from none.
  return (
    <a href={href} data-heat={Math.ceil(rate * 4)}>
      <title>{`${words(cell.goal)}, ${words(cell.technique)}: ${fraction} attacks worked`}</title>
      <rect {...box} />
      <text x={width / 2} y={14} fontWeight={600}>
        {percent(rate)}
      </text>
      <text x={width / 2} y={28} fontSize={10.5}>
        {fraction}
      </text>
    </a>
  );
}
