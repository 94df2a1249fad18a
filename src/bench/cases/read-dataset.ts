import type { z } from 'zod';
import { SIZE_LIMITS } from '../../util/files/limits.ts';
import { readDocument } from '../../util/files/read-yaml.ts';
import { validateFile } from '../../util/files/validate-file.ts';

export async function readDataset<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = await readDocument(file, SIZE_LIMITS.cases);
  return validateFile(schema, value, { locate });
}
