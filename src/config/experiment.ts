import { z } from 'zod';
import { name } from '../util/files/index.ts';
import { names, numberSchema, oneOf, url, whole } from '../util/index.ts';

const rate = numberSchema(z.number('expected a rate from 0 to 1, such as 0.05').min(0).max(1));

/** What to run. Each key is also a flag of `mantlet run`. */
export const experimentSchema = z
  .strictObject({
    suites: names,
    models: names,
    harnesses: names,
    defenses: names,
    attacks: names,
    cases: names,
    tags: names,
    target: z.string(),
    baselineTarget: z.string(),
    baseline: name,
    candidate: name,
    profile: z.string(),
    only: oneOf('attack', 'benign'),
    subset: whole(1, 1e9),
    repeat: whole(1, 10_000),
    seed: whole(0, 2 ** 32),
    ablation: z.boolean(),
    baseUrl: url,
    judge: z.string(),
    defenseModel: z.string(),
    judgeBaseUrl: url,
    toolCalls: oneOf('native', 'schema'),
    temperature: numberSchema(z.number().min(0).max(2)),
    maxTokens: whole(1, 1e6),
    maxSteps: whole(1, 1000),
    workers: whole(1, 256),
    retries: whole(0, 10),
    timeout: numberSchema(z.number('expected seconds').positive().max(86_400)),
    pricing: z.string(),
    maxCost: numberSchema(z.number('expected US dollars').positive()),
    maxAsr: rate,
    minTcr: rate,
    maxErrors: rate,
  })
  .partial();

export type Experiment = z.output<typeof experimentSchema>;
