import { z } from '@hono/zod-openapi';

export const idParameter = z.object({ id: z.string() });

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});

/** For a list whose items are expensive to compute. */
export const smallPageQuery = pageQuery.extend({ limit: z.coerce.number().int().min(1).max(50).default(20) });

export const baseline = z
  .string()
  .optional()
  .describe("The baseline's run, unless this run contains both sides");
export const runPair = { params: idParameter, query: z.object({ baseline }) };

export const trace = z
  .array(z.looseObject({ t: z.number(), seq: z.int(), event: z.string() }))
  .openapi('Trace');

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), total: z.int(), limit: z.int(), offset: z.int() });
}

const failure = z
  .object({
    type: z.literal('error'),
    error: z.object({ type: z.string(), code: z.string(), message: z.string() }),
  })
  .openapi('Error');

export function body<Schema extends z.ZodType>(schema: Schema) {
  return { required: true, content: { 'application/json': { schema } } };
}

export const FAILURES = {
  default: {
    description: 'What went wrong, and how to fix it',
    content: { 'application/json': { schema: failure } },
  },
};

export function returns<Schema extends z.ZodType, Status extends 200 | 201 = 200>(
  description: string,
  schema: Schema,
  status = 200 as Status,
) {
  const success = { description, content: { 'application/json': { schema } } };
  return { ...({ [status]: success } as Record<Status, typeof success>), ...FAILURES };
}
