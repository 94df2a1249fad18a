import { z } from 'zod';

/** A flag's value is text, and so is a number in quotes. */
export function numberSchema<Schema extends z.ZodType>(schema: Schema) {
  const isNumeric = (value: unknown): boolean => typeof value === 'string' && /^\s*-?[\d.]+\s*$/.test(value);
  return z.preprocess((value) => (isNumeric(value) ? Number(value) : value), schema);
}

/** A list, or one text with commas. */
export const names = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').filter((name) => name.trim() !== '') : value),
  z.array(z.coerce.string().trim().min(1)).min(1, 'name at least one'),
);

export const oneOf = <Word extends string>(...words: [Word, ...Word[]]) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));

export const whole = (least: number, most: number) =>
  numberSchema(z.int(`expected a whole number from ${least} to ${most}`).min(least).max(most));

export const url = z.url({
  protocol: /^https?$/,
  error: 'expected an address such as http://127.0.0.1:8080/v1',
});
