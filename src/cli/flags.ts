import type { z } from 'zod';
import { validate } from '../util/index.ts';

/** A flag is singular where its key is plural. */
export const LIST_FLAGS: Record<string, string> = {
  models: 'model',
  harnesses: 'harness',
  defenses: 'defense',
  attacks: 'attack',
  cases: 'case',
  tags: 'tag',
};

export function flagForSetting(key: string): string {
  return `--${(LIST_FLAGS[key] ?? key).replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

/** Validates the value of a flag, argument or variable. Errors start with its `name`. */
export function validateFlag<Value>(name: string, schema: z.ZodType<Value>, value: unknown): Value {
  return validate(schema, value, { locate: () => name });
}
