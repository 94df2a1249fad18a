import { once } from 'node:events';
import picocolors from 'picocolors';

export const colors = picocolors.createColors(
  !process.env.NO_COLOR && (process.stdout.isTTY === true || Boolean(process.env.FORCE_COLOR)),
);

/** Shows control and invisible characters as escapes, so that no input can repaint or reorder the screen. */
export function safe(text: string | number): string {
  return String(text).replace(
    /[\p{Cc}\p{Cf}\u2028\u2029]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export async function print(...lines: string[]): Promise<void> {
  if (!process.stdout.write(`${lines.join('\n')}\n`)) await once(process.stdout, 'drain');
}

/** `JSON.stringify` leaves some controls and line separators raw. */
export function printJson(value: unknown): Promise<void> {
  const asEscape = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return print(JSON.stringify(value).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, asEscape));
}

export function reportProblem(message: string): void {
  process.stderr.write(`mantlet: ${message.split('\n').map(safe).join('\n  ')}\n`);
}

/** Wraps plain text to the terminal's width, with every line indented. */
export function wrap(text: string, indent: number): string {
  const width = Math.max(40, Math.min(process.stdout.columns ?? 100, 100) - indent);
  const lines = safe(text).match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return lines.map((line) => ' '.repeat(indent) + line).join('\n');
}
