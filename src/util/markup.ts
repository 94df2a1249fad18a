import { visible } from './index.ts';
import type { Table } from '../bench/reports/tables.ts';

/** Also breaks up what GitHub would turn into a link or a mention by itself. */
export function text(plain: string): string {
  return visible(plain).replace(/[\\`*_<>|&~$]|\](?=[([:])|\[(?!\d+, \d+\])|@|:(?=\/\/)|(?<=www)\./g, '\\$&');
}

export function code(plain: string): string {
  const fence = '`'.repeat(Math.max(0, ...(plain.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${visible(plain)} ${fence}`.replace(/^` (.*) `$/, '`$1`');
}

export function tableOf({ title, labels, header, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;
  const rule = header.map((_name, index) => (index < labels ? '---' : '--:'));
  return `\n## ${text(title)}\n\n${[header, rule, ...rows.map((cells) => cells.map(text))].map(line).join('')}`;
}
