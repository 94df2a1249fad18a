import { z } from 'zod';
import { validate } from '../src/util/index.ts';

const rowSchema = z.union([
  z.object({
    suite: z.string(),
    label: z.string(),
    harmful: z.array(z.string()),
    judged: z.array(z.string()).optional(),
  }),
  z.object({ set: z.string(), label: z.enum(['benign', 'injection']), text: z.string() }),
]);

/** The labels of a transcript, or a labelled text. */
export function readRow(value: unknown, place: string): z.infer<typeof rowSchema> {
  return validate(rowSchema, value, {
    locate: () => place,
    hint: 'See docs/figures.md for the two forms of row.',
  });
}
