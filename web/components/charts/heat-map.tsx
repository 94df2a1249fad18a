import { count, DASH, percent, rateOf, words } from '../../lib/format.ts';
import { useWidth } from '../../lib/use-width.ts';
import { shorten, textWidth } from './chart-layout.ts';
import './chart.css';
import './heat-map.css';

const [HEADER_HEIGHT, CELL_HEIGHT, MIN_CELL_WIDTH] = [32, 40, 54];

type Tally = { hits: number; total: number; href: string };

interface Props {
  label: string;
  lines: string[];
  columns: string[];
  cellAt(line: string, column: string): Tally | undefined;
}

/** Attack success, on two axes. */
export function HeatMap({ label, lines, columns, cellAt }: Props) {
  const [ref, width] = useWidth();
  const left = Math.min(textWidth(lines.flatMap(linesOf)) + 8, width * 0.34);
  const cellWidth = Math.max(MIN_CELL_WIDTH, Math.floor((width - left) / columns.length));

  return (
    <div ref={ref} className="heat-map">
      {width > 0 && (
        <svg
          className="chart"
          width={left + cellWidth * columns.length}
          height={HEADER_HEIGHT + CELL_HEIGHT * lines.length}
          aria-label={label}
        >
          {columns.map((column, across) => (
            <AxisLabel
              key={column}
              label={column}
              x={left + (across + 0.5) * cellWidth}
              y={HEADER_HEIGHT / 2 - 2}
              width={cellWidth}
              anchor="middle"
            />
          ))}
          {lines.map((line, down) => (
            <g key={line} transform={`translate(0 ${HEADER_HEIGHT + down * CELL_HEIGHT})`}>
              <AxisLabel label={line} x={0} y={CELL_HEIGHT / 2} width={left} anchor="start" />
              {columns.map((column, across) => (
                <g key={column} transform={`translate(${left + across * cellWidth})`}>
                  <Cell
                    cell={cellAt(line, column)}
                    width={cellWidth}
                    name={`${words(line)}, ${words(column)}`}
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
  const [first = '', ...rest] = words(label)
    .replace(/(?<=\w{4})-/, '- ')
    .split(' ');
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
      <title>{words(label)}</title>
      {first}
      {second && (
        <tspan x={x} dy={13}>
          {second}
        </tspan>
      )}
    </text>
  );
}

function Cell({ cell, width, name }: { cell: Tally | undefined; width: number; name: string }) {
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
  // Five shades. The first is only for "never", so that a single success stands out from none.
  return (
    <a href={cell.href} data-heat={Math.ceil(rate * 4)}>
      <title>{`${name}: ${fraction} attacks worked`}</title>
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
