import type { z } from 'zod';
import { SIZE_LIMITS } from '../input/limits.ts';
import { readDocument } from '../input/read-yaml.ts';
import { validateFile } from '../input/validate-file.ts';

export async function readDataset<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = await readDocument(file, SIZE_LIMITS.cases);
  return validateFile(schema, value, { locate });
}
