import { z } from 'zod';
import { formatVersion, text, withDefault } from '../util/files/index.ts';
import { numberSchema, tidy, whole } from '../util/index.ts';

const count = whole(0, 1e9);
const rate = numberSchema(z.number('expected a rate from 0 to 1, such as 0.05').min(0).max(1));
const amount = numberSchema(z.number('expected a number, such as 0.15').min(0));

/** Null turns a limit off. */
const limit = (schema: z.ZodType<number>, usual: number | null) => schema.nullable().default(usual);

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
  // An error budget takes the place of the count, unless both are given.
  .transform(({ max_infrastructure_errors: most, ...rest }) => ({
    ...rest,
    max_infrastructure_errors: most === undefined ? (rest.max_error_rate === null ? 0 : null) : most,
  }));

const tidyThresholdsSchema = z.strictObject({
  format: formatVersion,
  schema_version: z.enum(['agentrig.release-policy.v1', 'mantlet.release-policy.v1']).optional(),
  name: withDefault(text, 'default'),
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
      comparable_pairs: whole(1, 1e9).default(1),
      latency: count.default(20),
      token: count.default(1),
    }),
    {},
  ),
});

/** What a gate holds a comparison to. AgentRig's release policies are files of this form. */
export const thresholdsSchema = z.preprocess(
  (written) => tidy(tidyThresholdsSchema, written).value,
  tidyThresholdsSchema,
);
export type Thresholds = z.output<typeof thresholdsSchema>;

export const USUAL_THRESHOLDS: Thresholds = thresholdsSchema.parse({});
