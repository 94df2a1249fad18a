import { z } from 'zod';

/** Also accepts a number as text, which is how flags and environment variables give it. */
export function numberSchema<Schema extends z.ZodType>(schema: Schema) {
  const isNumeric = (value: unknown): boolean => typeof value === 'string' && /^\s*-?[\d.]+\s*$/.test(value);
  return z.preprocess((value) => (isNumeric(value) ? Number(value) : value), schema);
}

/** A list of names, or one string with commas between them. */
export const nameListSchema = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').filter((name) => name.trim() !== '') : value),
  z.array(z.coerce.string().trim().min(1)).min(1, 'name at least one'),
);

export const enumSchema = <Word extends string>(...words: [Word, ...Word[]]) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));

export const integerSchema = (min: number, max: number) =>
  numberSchema(z.int(`expected a whole number from ${min} to ${max}`).min(min).max(max));

export const httpUrlSchema = z.url({
  protocol: /^https?$/,
  error: 'expected an address such as http://127.0.0.1:8080/v1',
});
