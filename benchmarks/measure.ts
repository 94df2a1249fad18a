import { cpus } from 'node:os';

export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The two take turns, so that a busy moment slows both. */
export async function medians(
  rounds: number,
  first: () => unknown,
  second: () => unknown,
  warmUps = 3,
): Promise<[number, number]> {
  const samples: [number[], number[]] = [[], []];
  for (let round = -warmUps; round < rounds; round++) {
    const times = [await timed(first), await timed(second)] as const;
    if (round >= 0) for (const side of [0, 1] as const) samples[side].push(times[side]);
  }
  return [percentile(samples[0], 0.5), percentile(samples[1], 0.5)];
}

export function heading(subject: string): void {
  console.log(`\n${subject}, on Node ${process.version} and ${cpus().length} × ${cpus()[0]?.model}\n`);
}

/** A missed target makes the process exit 1. */
export function report(name: string, measured: string, value: number, most: number): void {
  if (!(value <= most)) process.exitCode = 1;
  console.log(
    `${name.padEnd(40)}${measured.padEnd(26)}${value.toFixed(2).padStart(7)}  at most ${String(most).padEnd(4)} ${value <= most ? 'ok' : 'MISSED'}`,
  );
}

export function reportRatio(
  name: string,
  [first, second]: [number, number],
  unit: string,
  most: number,
): void {
  report(name, `${first.toFixed(2)} / ${second.toFixed(2)} ${unit}`, first / second, most);
}

/** A figure that has no target. */
export function reportFigure(name: string, value: number, unit: string): void {
  console.log(`${name.padEnd(66)}${value.toFixed(0).padStart(7)}  ${unit}`);
}
