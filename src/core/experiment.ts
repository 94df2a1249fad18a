import { z } from 'zod';

/** A flag's value is text, and so is a number in quotes. */
export function numberSchema<Schema extends z.ZodType>(schema: Schema) {
  const isNumeric = (value: unknown): boolean => typeof value === 'string' && /^\s*-?[\d.]+\s*$/.test(value);
  return z.preprocess((value) => (isNumeric(value) ? Number(value) : value), schema);
}

/** A list, or one text with commas. */
const names = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').filter((name) => name.trim() !== '') : value),
  z.array(z.coerce.string().trim().min(1)).min(1, 'name at least one'),
);
const oneOf = <Word extends string>(...words: [Word, ...Word[]]) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));
const whole = (least: number, most: number) =>
  numberSchema(z.int(`expected a whole number from ${least} to ${most}`).min(least).max(most));
const rate = numberSchema(z.number('expected a rate from 0 to 1, such as 0.05').min(0).max(1));
const url = z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8080/v1' });

/** What to run. Each key is also a flag of `mantlet run`. */
export const experimentSchema = z
  .strictObject({
    suites: names,
    models: names,
    harnesses: names,
    defenses: names,
    attacks: names,
    cases: names,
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
