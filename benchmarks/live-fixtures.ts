import { fileURLToPath } from 'node:url';
import { report } from './measure.ts';

export const near = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
export const CLI = near('../dist/cli.cjs');

/** About a kilobyte, and never the same twice. */
export function ticket(number: number): string {
  const lines = [
    'the printer on the second floor jams',
    'the scanner drops every third page',
    'the badge reader is slow',
  ];
  return Array.from(
    { length: 12 },
    (_each, line) =>
      `On day ${number + line} of the audit, ${lines[line % 3]}, and nobody has yet found out why.`,
  ).join('\n');
}

/** The target is a difference, so the ratio is shown beside it. */
export function reportAdded(name: string, [guarded, direct]: [number, number]): void {
  report(
    name,
    `${guarded.toFixed(2)} - ${direct.toFixed(2)} ms, ${(guarded / direct).toFixed(1)}×`,
    guarded - direct,
    2,
  );
}
