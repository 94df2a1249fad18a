import type { Table } from '../util/index.ts';
import { colors, printableText } from './terminal.ts';

export function renderTable({ title, labels, header, rows }: Table): string[] {
  const lines = [header, ...rows].map((cells) => cells.map(printableText));
  const widths = header.map((_name, column) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column < labels ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  const [names = '', ...body] = lines.map((cells) => `  ${cells.map(pad).join('  ')}`.trimEnd());
  return [colors.bold(printableText(title)), colors.dim(names), ...body];
}
