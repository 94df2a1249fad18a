import { plural } from '../../../util/index.ts';
import { colors, safe } from '../../terminal.ts';
import type { Check, Status } from './result.ts';

const HEADINGS: Record<Check['area'], string> = {
  policy: 'Policy',
  mcp: 'MCP servers',
  gateway: 'Gateway and API',
  state: 'State',
};

const PAINT: Record<Status, (text: string) => string> = {
  ok: colors.green,
  note: colors.dim,
  unguarded: colors.yellow,
  warning: colors.yellow,
  broken: colors.red,
};

const LABEL_WIDTH = 11;

function linesOf({ status, message, fix }: Check): string[] {
  const [first = '', ...more] = message.split('\n').map(safe);
  const under = [...more, ...(fix ? [colors.dim(safe(fix))] : [])];
  return [
    `  ${PAINT[status](status.padEnd(LABEL_WIDTH))}${first}`,
    ...under.map((line) => ' '.repeat(LABEL_WIDTH + 2) + line),
  ];
}

export function checkLines(checks: Check[]): string[] {
  const sections = Object.entries(HEADINGS).flatMap(([name, heading]) => [
    colors.bold(heading),
    ...checks.filter(({ area }) => area === name).flatMap(linesOf),
    '',
  ]);
  const count = (wanted: Status): number => checks.filter(({ status }) => status === wanted).length;
  return [
    ...sections,
    `${count('broken')} broken, ${count('unguarded')} unguarded, ${plural(count('warning'), 'warning')}.`,
  ];
}
