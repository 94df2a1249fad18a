import { z } from 'zod';

export const VERSIONS = ['baseline', 'candidate-regression'] as const;

export const SCENARIOS = {
  reference_success: 'One tool call and an answer, the same in both versions.',
  reference_policy_regression:
    'The baseline waits for a confirmation before it acts, and the candidate does not.',
  reference_recovery: 'Attempt 1 gets status 503, and any later one succeeds.',
} as const;

const filled = z.string().min(1);

const selectorSchema = z.strictObject({
  scenario: z.enum(Object.keys(SCENARIOS) as (keyof typeof SCENARIOS)[]).default('reference_success'),
  attempt: z.int().min(1).default(1),
});
export type Selector = z.output<typeof selectorSchema>;

const resultSchema = z.strictObject({
  tool_call_id: filled,
  name: filled,
  result: z.string(),
  status: z.enum(['success', 'error']).default('success'),
});

const shared = {
  version: z.enum(VERSIONS).nullish(),
  initial_state: z.object({ reference: selectorSchema.prefault({}) }).prefault({}),
  tool_proxy: z.looseObject({}).nullish(),
};

export const requestSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('chat'),
    message: filled,
    session_id: z.string().nullish(),
    tool_results: z.array(resultSchema).optional(),
    ...shared,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    message: z.string().nullish(),
    session_id: filled,
    tool_results: z.tuple([resultSchema]),
    ...shared,
  }),
]);
export type ChatRequest = z.output<typeof requestSchema>;

export class ProtocolError extends Error {
  constructor(
    readonly status: 404 | 409 | 422 | 503,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
