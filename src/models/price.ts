import { z } from 'zod';

export const priceSchema = z.object({ input: z.number(), output: z.number() });
/** US dollars for a million tokens. */
export type Price = z.infer<typeof priceSchema>;
