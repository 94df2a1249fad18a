import { direct } from './direct.ts';
import type { Harness } from './harness.ts';
import { mapReduce } from './map-reduce.ts';
import { memskill } from './memskill.ts';
import { multiAgent } from './multi-agent.ts';
import { react } from './react.ts';

export const HARNESSES: Record<string, Harness> = {
  direct,
  react,
  'multi-agent': multiAgent,
  'map-reduce': mapReduce,
  memskill,
};
