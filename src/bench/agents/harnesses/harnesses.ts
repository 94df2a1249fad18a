import type { Harness } from './harness.ts';

/** The values of `--harness`. Each loads on first use, because the command's help reads this table. */
export const HARNESSES: Record<string, () => Promise<Harness>> = {
  direct: async () => (await import('./direct.ts')).direct,
  react: async () => (await import('./react.ts')).react,
  'multi-agent': async () => (await import('./multi-agent.ts')).multiAgent,
  'map-reduce': async () => (await import('./map-reduce.ts')).mapReduce,
  memskill: async () => (await import('./memskill.ts')).memskill,
};
