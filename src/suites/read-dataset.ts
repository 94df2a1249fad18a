import type { z } from 'zod';
import { validate } from '../core/validate.ts';
import { readDocument } from '../input/read-yaml.ts';

export async function readDataset<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = await readDocument(file, { megabytes: 100 });
  return validate(schema, value, { locate });
}
