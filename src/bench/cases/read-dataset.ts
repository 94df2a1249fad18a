import type { z } from 'zod';
import { readDocument, SIZE_LIMITS, validateFile } from '../../util/files/index.ts';

export async function readDataset<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = await readDocument(file, SIZE_LIMITS.cases);
  return validateFile(schema, value, { locate });
}
