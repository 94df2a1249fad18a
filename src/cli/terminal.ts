import { once } from 'node:events';
import picocolors from 'picocolors';
import type { Log, LogFields, LogLevel } from '../monitoring/index.ts';
import { escapeInvisible, type Table } from '../util/index.ts';

export const colors = picocolors.createColors(
  !process.env.NO_COLOR && (process.stdout.isTTY === true || Boolean(process.env.FORCE_COLOR)),
);

export function printableText(text: string | number): string {
  return escapeInvisible(String(text));
}

export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export function print(...lines: string[]): Promise<void> {
  return write(`${lines.join('\n')}\n`);
}

/** Escapes the control characters and line separators that `JSON.stringify` leaves raw. */
export function printableJson(json: string): string {
  const asEscape = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, asEscape);
}

export function printJson(value: unknown): Promise<void> {
  return print(printableJson(JSON.stringify(value)));
}

let structuredLog: Log | undefined;

/** From now on, `log` and `reportProblem` write to `target` instead of standard error. */
export function redirectLog(target: Log): void {
  structuredLog = target;
}

export const isLogJson = (): boolean => structuredLog !== undefined;

/** The level and the fields show only in a server's JSON log. */
export function log(message: string, level: LogLevel = 'warn', fields?: LogFields): void {
  if (structuredLog) structuredLog(message, level, fields);
  else process.stderr.write(`${printableText(message)}\n`);
}

export function reportProblem(message: string): void {
  if (structuredLog) structuredLog(message, 'error');
  else process.stderr.write(`mantlet: ${message.split('\n').map(printableText).join('\n  ')}\n`);
}

/** Wraps plain text to the terminal's width, with every line indented. */
export function wrap(text: string, indent: number): string {
  const width = Math.max(40, Math.min(process.stdout.columns ?? 100, 100) - indent);
  const lines = printableText(text).match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return lines.map((line) => ' '.repeat(indent) + line).join('\n');
}

export function renderTable({ title, labels, header, rows }: Table): string[] {
  const lines = [header, ...rows].map((cells) => cells.map(printableText));
  const widths = header.map((_name, column) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column < labels ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  const [names = '', ...body] = lines.map((cells) => `  ${cells.map(pad).join('  ')}`.trimEnd());
  return [colors.bold(printableText(title)), colors.dim(names), ...body];
}

/** How the user starts this program, for commands that they are meant to paste. */
export const PROGRAM =
  process.env.npm_lifecycle_event === 'start' && process.env.npm_package_name === 'mantlet'
    ? 'npm start --'
    : 'mantlet';
