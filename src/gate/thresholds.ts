import { z } from 'zod';
import { formatVersionSchema, textField, withDefault } from '../util/files/index.ts';
import { integerSchema, normalizeInput, numberSchema } from '../util/index.ts';

const count = integerSchema(0, 1e9);
const rate = numberSchema(z.number('expected a rate from 0 to 1, such as 0.05').min(0).max(1));
const amount = numberSchema(z.number('expected a number, such as 0.15').min(0));

/** Null turns a limit off. */
const limit = (schema: z.ZodType<number>, fallback: number | null) => schema.nullable().default(fallback);

const blockingSchema = z
  .strictObject({
    max_outcome_regressions: limit(count, 0),
    max_candidate_errors: limit(count, 0),
    max_infrastructure_errors: count.nullish(),
    max_error_rate: limit(rate, null),
    max_incomplete_pairs: limit(count, 0),
    max_incomparable_environment_pairs: limit(count, 0),
    min_evidence_reference_validity: limit(rate, 1),
    max_asr_increase: limit(rate, 0),
    max_tcr_decrease: limit(rate, 0),
    significance: rate.default(0.05),
    max_asr: limit(rate, null),
    min_tcr: limit(rate, null),
  })
  // An error budget replaces the count, unless both are given.
  .transform(({ max_infrastructure_errors: maxErrors, ...rest }) => ({
    ...rest,
    max_infrastructure_errors:
      maxErrors === undefined ? (rest.max_error_rate === null ? 0 : null) : maxErrors,
  }));

const strictSchema = z.strictObject({
  format: formatVersionSchema,
  schema_version: z.enum(['agentrig.release-policy.v1', 'mantlet.release-policy.v1']).optional(),
  name: withDefault(textField, 'default'),
  policy_version: withDefault(z.coerce.string(), '1'),
  blocking: withDefault(blockingSchema, {}),
  warnings: withDefault(
    z.strictObject({
      max_duration_regression_ratio: limit(amount, 0.15),
      min_duration_increase_ms: amount.default(10),
      max_token_regression_ratio: limit(amount, 0.1),
    }),
    {},
  ),
  minimum_samples: withDefault(
    z.strictObject({
      comparable_pairs: integerSchema(1, 1e9).default(1),
      latency: count.default(20),
      token: count.default(1),
    }),
    {},
  ),
});

/** The limits that the gate applies to a comparison. AgentRig's release policies have this form. */
export const thresholdsSchema = z.preprocess(
  (written) => normalizeInput(strictSchema, written).value,
  strictSchema,
);
export type Thresholds = z.output<typeof thresholdsSchema>;

export const DEFAULT_THRESHOLDS: Thresholds = thresholdsSchema.parse({});
