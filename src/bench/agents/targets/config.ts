import { z } from 'zod';
import {
  ENV_REFERENCE,
  flag,
  formatVersion,
  jsonObject,
  name,
  optional,
  STAMPS,
  text,
  withDefault,
  withoutSecrets,
} from '../../../util/files/index.ts';
import { numberSchema, whole, withExactNumbers, withOwnKeys } from '../../../util/index.ts';

// A target is a user's own agent, and a profile says how it is run. Their files are in AgentRig's formats.

export const ROLES = ['baseline', 'candidate'] as const;
export type Role = (typeof ROLES)[number];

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
  request_headers: optional(z.record(headerName, headerValue)),
  auth_header: optional(headerName),
  auth_scheme: optional(headerValue),
  healthcheck_url: optional(address),
  capability_path: optional(trimmed.regex(/^\/?[^\s/\\][^\s\\]*$/, 'expected a path, such as /capabilities')),
  /** The models that the agent uses, for the evidence bundle. An empty list says that it uses none. */
  models: optional(z.array(name)),
  /** The agent reads the history and the tool descriptions in its initial state. */
  reads_briefing: optional(flag),
});

/** A module receives all of its options, so unknown ones are kept. */
const optionsSchema = withOwnKeys(withoutSecrets(knownOptions.catchall(withExactNumbers(z.unknown()))));

const location = { endpoint: optional(address), module: optional(trimmed.min(1)) };

const versionsSchema = z
  .array(z.strictObject({ version: name, ...location, options: withDefault(optionsSchema, {}) }))
  .refine(
    (all) => new Set(all.map(({ version }) => version)).size === all.length,
    'a version is listed twice',
  );

export const targetSchema = z.strictObject({
  format: formatVersion,
  id: optional(name),
  name,
  driver_type: supported('driver', ...DRIVER_TYPES),
  ...location,
  secret_ref: optional(trimmed.regex(ENV_REFERENCE, 'expected env:NAME, never the secret itself')),
  options: withDefault(optionsSchema, {}),
  versions: withDefault(versionsSchema, []),
  ...STAMPS,
});
export type TargetFile = z.output<typeof targetSchema>;

const seconds = numberSchema(z.number('expected seconds').positive().max(86_400));
const unusedSettings = optional(withoutSecrets(jsonObject));
const providerSchema = z.strictObject({ name: supported('provider', 'fixture'), config: unusedSettings });
const timeoutsSchema = z.strictObject({
  driver: withDefault(seconds, 120),
  real_tool: optional(seconds),
  curator: optional(seconds),
  judge: optional(seconds),
});

const profileConfigSchema = z.strictObject({
  tool_mode: withDefault(supported('tool mode', ...TOOL_MODES), 'controlled'),
  provider_chain: withDefault(z.array(providerSchema), [{ name: 'fixture' }]),
  primary_evaluator: optional(supported('evaluator', 'rule')),
  concurrency: optional(whole(1, 256)),
  case_timeout_seconds: withDefault(seconds, 300),
  component_timeouts: withDefault(timeoutsSchema, {}),
  repeat_count: optional(whole(1, 10_000)),
  // Only the providers and evaluators that Mantlet lacks would use these.
  curator_model: unusedSettings,
  judge_model: unusedSettings,
  pricing_snapshot: optional(jsonObject),
});

export const profileSchema = z.strictObject({
  format: formatVersion,
  id: optional(name),
  name,
  description: withDefault(text, ''),
  config: withDefault(profileConfigSchema, {}),
  ...STAMPS,
});
export type TargetProfile = z.output<typeof profileSchema>;

/** One version of a target in a run, with its settings merged. It holds no secret. */
const targetVersionSchema = z.object({
  /** Trials and reports show this in place of a model's name. */
  id: z.string(),
  role: z.enum(ROLES),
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
