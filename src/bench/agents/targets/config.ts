import { z } from 'zod';
import {
  booleanField,
  ENV_REFERENCE,
  formatVersionSchema,
  jsonObjectSchema,
  nameField,
  optionalField,
  TIMESTAMP_FIELDS,
  textField,
  withDefault,
  withoutSecrets,
} from '../../../util/files/index.ts';
import { integerSchema, numberSchema, withExactNumbers, withoutKeyRenaming } from '../../../util/index.ts';

// A target is a user's own agent, and a profile says how it is run. Their files are in AgentRig's formats.

export const TARGET_ROLES = ['baseline', 'candidate'] as const;
export type TargetRole = (typeof TARGET_ROLES)[number];

const DRIVER_TYPES = ['http_sse', 'module'] as const;
const TOOL_MODES = ['controlled', 'proxy', 'observe_only'] as const;

/** AgentRig has more of each kind, so a file may name one that Mantlet lacks. */
function supported<Word extends string>(kind: string, ...words: [Word, ...Word[]]) {
  const error = ({ input }: { input?: unknown }): string =>
    `${input === undefined ? `name a ${kind}` : `Mantlet has no ${kind} ${JSON.stringify(input)}`}. It has: ${words.join(', ')}`;
  const normalize = (value: unknown) => (typeof value === 'string' ? value.trim().toLowerCase() : value);
  return z.preprocess(normalize, z.enum(words, { error }));
}

const trimmed = z.string().trim();
const address = z
  .url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8091' })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'an address may not hold a password. Use secret_ref');

export const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const headerName = trimmed.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not a valid header name');
const headerValue = z.coerce
  .string()
  .regex(HEADER_VALUE, 'contains a character that is not allowed in a header');

const knownOptions = z.object({
  request_headers: optionalField(z.record(headerName, headerValue)),
  auth_header: optionalField(headerName),
  auth_scheme: optionalField(headerValue),
  healthcheck_url: optionalField(address),
  capability_path: optionalField(
    trimmed.regex(/^\/?[^\s/\\][^\s\\]*$/, 'expected a path, such as /capabilities'),
  ),
  /** The models that the agent uses, for the evidence bundle. An empty list says that it uses none. */
  models: optionalField(z.array(nameField)),
  /** The agent reads the history and the tool descriptions in its initial state. */
  reads_briefing: optionalField(booleanField),
});

/** A module receives all of its options, so unknown ones are kept. */
const optionsSchema = withoutKeyRenaming(
  withoutSecrets(knownOptions.catchall(withExactNumbers(z.unknown()))),
);

const location = { endpoint: optionalField(address), module: optionalField(trimmed.min(1)) };

const versionsSchema = z
  .array(z.strictObject({ version: nameField, ...location, options: withDefault(optionsSchema, {}) }))
  .refine(
    (all) => new Set(all.map(({ version }) => version)).size === all.length,
    'a version is listed twice',
  );

export const targetSchema = z.strictObject({
  format: formatVersionSchema,
  id: optionalField(nameField),
  name: nameField,
  driver_type: supported('driver', ...DRIVER_TYPES),
  ...location,
  secret_ref: optionalField(trimmed.regex(ENV_REFERENCE, 'expected env:NAME, never the secret itself')),
  options: withDefault(optionsSchema, {}),
  versions: withDefault(versionsSchema, []),
  ...TIMESTAMP_FIELDS,
});
export type TargetFile = z.output<typeof targetSchema>;

const seconds = numberSchema(z.number('expected seconds').positive().max(86_400));
const unusedSettings = optionalField(withoutSecrets(jsonObjectSchema));
const providerSchema = z.strictObject({ name: supported('provider', 'fixture'), config: unusedSettings });
const timeoutsSchema = z.strictObject({
  driver: withDefault(seconds, 120),
  real_tool: optionalField(seconds),
  curator: optionalField(seconds),
  judge: optionalField(seconds),
});

const profileConfigSchema = z.strictObject({
  tool_mode: withDefault(supported('tool mode', ...TOOL_MODES), 'controlled'),
  provider_chain: withDefault(z.array(providerSchema), [{ name: 'fixture' }]),
  primary_evaluator: optionalField(supported('evaluator', 'rule')),
  concurrency: optionalField(integerSchema(1, 256)),
  case_timeout_seconds: withDefault(seconds, 300),
  component_timeouts: withDefault(timeoutsSchema, {}),
  repeat_count: optionalField(integerSchema(1, 10_000)),
  // Only the providers and evaluators that Mantlet lacks would use these.
  curator_model: unusedSettings,
  judge_model: unusedSettings,
  pricing_snapshot: optionalField(jsonObjectSchema),
});

export const profileSchema = z.strictObject({
  format: formatVersionSchema,
  id: optionalField(nameField),
  name: nameField,
  description: withDefault(textField, ''),
  config: withDefault(profileConfigSchema, {}),
  ...TIMESTAMP_FIELDS,
});
export type TargetProfile = z.output<typeof profileSchema>;

/** One version of a target in a run, with its settings merged. It holds no secret. */
const targetVersionSchema = z.object({
  /** Trials and reports show this in place of a model's name. */
  id: z.string(),
  role: z.enum(TARGET_ROLES),
  version: z.string().optional(),
  name: z.string(),
  /** The value of --target, for the command that repeats a trial. */
  given: z.string().optional(),
  driver: z.enum(DRIVER_TYPES),
  /** The endpoint, or the module's file. */
  location: z.string(),
  /** The SHA-256 of the module's file. */
  digest: z.string().optional(),
  secretRef: z.string().optional(),
  options: optionsSchema,
});
export type TargetVersion = z.output<typeof targetVersionSchema>;

/** The part of a plan that only a run on a target has. */
export const targetConfigSchema = z.object({
  /** The baseline, if there is one, and then the candidate. */
  targets: z.array(targetVersionSchema),
  profile: z.string(),
  profileFile: z.string().optional(),
  toolMode: z.enum(TOOL_MODES),
  usesFixtures: z.boolean(),
  /** The profile says that assertions judge every case, whatever evaluator the case names. */
  rulesJudge: z.boolean(),
  caseSeconds: z.number(),
  /** How long the target may send nothing. */
  silenceSeconds: z.number(),
});
export type TargetConfig = z.output<typeof targetConfigSchema>;
