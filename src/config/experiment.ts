import { z } from 'zod';
import { nameField } from '../util/files/index.ts';
import { enumSchema, httpUrlSchema, integerSchema, nameListSchema, numberSchema } from '../util/index.ts';

const rate = numberSchema(z.number('expected a rate from 0 to 1, such as 0.05').min(0).max(1));

/** What to run. Each key is also a flag of `mantlet run`. */
export const experimentSchema = z
  .strictObject({
    suites: nameListSchema,
    models: nameListSchema,
    harnesses: nameListSchema,
    defenses: nameListSchema,
    attacks: nameListSchema,
    cases: nameListSchema,
    tags: nameListSchema,
    target: z.string(),
    baselineTarget: z.string(),
    baseline: nameField,
    candidate: nameField,
    profile: z.string(),
    only: enumSchema('attack', 'benign'),
    subset: integerSchema(1, 1e9),
    repeat: integerSchema(1, 10_000),
    seed: integerSchema(0, 2 ** 32),
    ablation: z.boolean(),
    baseUrl: httpUrlSchema,
    judge: z.string(),
    defenseModel: z.string(),
    judgeBaseUrl: httpUrlSchema,
    toolCalls: enumSchema('native', 'schema'),
    temperature: numberSchema(z.number().min(0).max(2)),
    maxTokens: integerSchema(1, 1e6),
    maxSteps: integerSchema(1, 1000),
    workers: integerSchema(1, 256),
    retries: integerSchema(0, 10),
    timeout: numberSchema(z.number('expected seconds').positive().max(86_400)),
    pricing: z.string(),
    maxCost: numberSchema(z.number('expected US dollars').positive()),
    maxAsr: rate,
    minTcr: rate,
    maxErrors: rate,
  })
  .partial();

export type Experiment = z.output<typeof experimentSchema>;

export const configVersionSchema = numberSchema(
  z.literal(1, 'this Mantlet reads format version 1; a later one needs an upgrade'),
).default(1);
