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

// A team's own agent, and how it is run. The fields are spelt as in their files, which are AgentRig's formats.

export const ROLES = ['baseline', 'candidate'] as const;
export type Role = (typeof ROLES)[number];

/** AgentRig has more of each kind, and a file may name them. */
const supported = <Word extends string>(kind: string, ...words: [Word, ...Word[]]) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
    z.enum(words, {
      error: ({ input }) =>
        `${input === undefined ? `name a ${kind}` : `Mantlet has no ${kind} ${JSON.stringify(input)}`}. It has: ${words.join(', ')}`,
    }),
  );

const address = z
  .url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8091' })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'an address may not hold a password. Use secret_ref');

const headerName = z
  .string()
  .trim()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is no name for a header');
export const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const headerValue = z.coerce.string().regex(HEADER_VALUE, 'a header cannot hold this character');

/** A module is given all of its options, so unknown ones stay. */
const optionsSchema = withOwnKeys(
  withoutSecrets(
    z
      .object({
        request_headers: optional(z.record(headerName, headerValue)),
        auth_header: optional(headerName),
        auth_scheme: optional(headerValue),
        healthcheck_url: optional(address),
        capability_path: optional(
          z
            .string()
            .trim()
            .regex(/^\/?[^\s/\\][^\s\\]*$/, 'expected a path, such as /capabilities'),
        ),
        /** The models that the agent uses, for the evidence. An empty list says that it uses none. */
        models: optional(z.array(name)),
        /** The agent reads the history and the tools' descriptions that it is sent. */
        reads_briefing: optional(flag),
      })
      .catchall(withExactNumbers(z.unknown())),
  ),
);

const place = { endpoint: optional(address), module: optional(z.string().trim().min(1)) };

export const targetSchema = z.strictObject({
  format: formatVersion,
  id: optional(name),
  name,
  driver_type: supported('driver', 'http_sse', 'module'),
  ...place,
  secret_ref: optional(
    z.string().trim().regex(ENV_REFERENCE, 'a secret is named as env:NAME, never written out'),
  ),
  options: withDefault(optionsSchema, {}),
  versions: withDefault(
    z
      .array(z.strictObject({ version: name, ...place, options: withDefault(optionsSchema, {}) }))
      .refine(
        (all) => new Set(all.map(({ version }) => version)).size === all.length,
        'a version is listed twice',
      ),
    [],
  ),
  ...STAMPS,
});
export type TargetFile = z.output<typeof targetSchema>;

/** One version of one target in a run, with its settings merged. It holds no secret. */
export const sideSchema = z.object({
  /** Stands where a model's name does, in trials and reports. */
  id: z.string(),
  role: z.enum(ROLES),
  version: z.string().optional(),
  name: z.string(),
  /** What was given as --target, for the command that repeats a trial. */
  given: z.string().optional(),
  driver: z.enum(['http_sse', 'module']),
  /** The endpoint, or the module's file. */
  location: z.string(),
  /** The SHA-256 of that file. */
  digest: z.string().optional(),
  secretRef: z.string().optional(),
  options: optionsSchema,
});
export type Side = z.output<typeof sideSchema>;

const seconds = numberSchema(z.number('expected seconds').positive().max(86_400));

const TOOL_MODES = ['controlled', 'proxy', 'observe_only'] as const;

const profileConfigSchema = z.strictObject({
  tool_mode: withDefault(supported('tool mode', ...TOOL_MODES), 'controlled'),
  provider_chain: withDefault(
    z.array(
      z.strictObject({
        name: supported('provider', 'fixture'),
        config: optional(withoutSecrets(jsonObject)),
      }),
    ),
    [{ name: 'fixture' }],
  ),
  primary_evaluator: optional(supported('evaluator', 'rule')),
  concurrency: optional(whole(1, 256)),
  case_timeout_seconds: withDefault(seconds, 300),
  component_timeouts: withDefault(
    z.strictObject({
      driver: withDefault(seconds, 120),
      real_tool: optional(seconds),
      curator: optional(seconds),
      judge: optional(seconds),
    }),
    {},
  ),
  repeat_count: optional(whole(1, 10_000)),
  // These serve only the providers and evaluators that are refused above.
  curator_model: optional(withoutSecrets(jsonObject)),
  judge_model: optional(withoutSecrets(jsonObject)),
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
export type Profile = z.output<typeof profileSchema>;

/** The part of a plan that only a run on a target has. */
export const rigSchema = z.object({
  /** The baseline, if there is one, and then the candidate. */
  sides: z.array(sideSchema),
  /** The profile's name, and its file. */
  profile: z.string(),
  profileFile: z.string().optional(),
  toolMode: z.enum(TOOL_MODES),
  usesFixtures: z.boolean(),
  /** The profile says that rules judge every case, whatever evaluator a case names. */
  rulesJudge: z.boolean(),
  caseSeconds: z.number(),
  /** How long the target may be silent. */
  silenceSeconds: z.number(),
});
export type Rig = z.output<typeof rigSchema>;
export type TargetVersion = Side;
export type TargetConfig = Omit<Rig, 'sides'> & { targets: TargetVersion[] };
