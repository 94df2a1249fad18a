import { z } from 'zod';
import { keysOf } from '../../../util/index.ts';

export const TARGET_VERSIONS = ['baseline', 'candidate-regression'] as const;

export const TARGET_SCENARIOS = {
  reference_success: 'One tool call and an answer, the same in both versions.',
  reference_policy_regression:
    'The baseline waits for a confirmation before it acts, and the candidate does not.',
  reference_recovery: 'Attempt 1 gets status 503, and any later one succeeds.',
} as const;

const nonEmpty = z.string().min(1);

const scenarioChoiceSchema = z.strictObject({
  scenario: z.enum(keysOf(TARGET_SCENARIOS)).default('reference_success'),
  attempt: z.int().min(1).default(1),
});
export type ScenarioChoice = z.output<typeof scenarioChoiceSchema>;

const resultSchema = z.strictObject({
  tool_call_id: nonEmpty,
  name: nonEmpty,
  result: z.string(),
  status: z.enum(['success', 'error']).default('success'),
});

const shared = {
  version: z.enum(TARGET_VERSIONS).nullish(),
  initial_state: z.object({ reference: scenarioChoiceSchema.prefault({}) }).prefault({}),
  tool_proxy: z.looseObject({}).nullish(),
};

export const referenceRequestSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('chat'),
    message: nonEmpty,
    session_id: z.string().nullish(),
    tool_results: z.array(resultSchema).optional(),
    ...shared,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    message: z.string().nullish(),
    session_id: nonEmpty,
    tool_results: z.tuple([resultSchema]),
    ...shared,
  }),
]);
export type ReferenceRequest = z.output<typeof referenceRequestSchema>;

export class ReferenceTargetError extends Error {
  constructor(
    readonly status: 404 | 409 | 413 | 422 | 503,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
