import { plural } from '../../../util/index.ts';
import { colors, printableText } from '../../terminal.ts';
import type { Diagnosis } from './result.ts';

const HEADINGS = { policy: 'Policy', mcp: 'MCP servers', gateway: 'Gateway and API', state: 'State' };
const STATUS_COLORS = {
  ok: 'green',
  note: 'dim',
  unguarded: 'yellow',
  warning: 'yellow',
  broken: 'red',
} as const;
const STATUS_WIDTH = 11;

export type DoctorReport = Record<keyof typeof HEADINGS, Diagnosis[]>;

function linesOf({ status, message, fix }: Diagnosis): string[] {
  const [first = '', ...more] = message.split('\n').map(printableText);
  const below = [...more, ...(fix ? [colors.dim(printableText(fix))] : [])];
  const label = colors[STATUS_COLORS[status]](status.padEnd(STATUS_WIDTH));
  return [`  ${label}${first}`, ...below.map((line) => ' '.repeat(STATUS_WIDTH + 2) + line)];
}

export function doctorLines(report: DoctorReport): string[] {
  const areas = Object.keys(HEADINGS) as (keyof DoctorReport)[];
  const results = Object.values(report).flat();
  const count = (wanted: string): number => results.filter(({ status }) => status === wanted).length;
  return [
    ...areas.flatMap((area) => [colors.bold(HEADINGS[area]), ...report[area].flatMap(linesOf), '']),
    `${count('broken')} broken, ${count('unguarded')} unguarded, ${plural(count('warning'), 'warning')}.`,
  ];
}
