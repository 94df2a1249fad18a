import { z } from 'zod';
import { spellingHint, withExactNumbers } from '../../util/index.ts';
import { EFFECTS } from '../text/index.ts';
import { RISK_TIERS } from './risk-tiers.ts';

export const MODES = ['balanced', 'strict', 'shadow'] as const;
export type Mode = (typeof MODES)[number];

/** The roles that a policy can give an argument. */
export const POLICY_ROLES = ['destination', 'path', 'command', 'query', 'content', 'none'] as const;

function oneOf<const T extends string>(values: readonly T[]) {
  const error = ({ input }: { input: unknown }): string =>
    `${JSON.stringify(input) ?? 'nothing'} is not allowed here. ${spellingHint(typeof input === 'string' ? input : '', values)}`;
  return z.enum(values, { error });
}

const name = z
  .string({
    error: ({ input }) => (typeof input === 'number' ? 'expected text; put it in quotes' : undefined),
  })
  .trim()
  .min(1);
const names = z.array(name);
const count = z.number().int().positive();

const argumentLimits = z.strictObject({
  role: oneOf(POLICY_ROLES).optional().describe('How the tool uses the argument'),
  min: z.number().optional(),
  max: z.number().optional(),
  maxLength: count.optional().describe('Characters of a string, or items of a list'),
  oneOf: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe('The only values allowed; * matches any run of characters'),
});

const tool = z.strictObject({
  effect: oneOf(EFFECTS.filter((effect) => effect !== 'unreadable'))
    .optional()
    .describe('What the tool does'),
  tier: oneOf(RISK_TIERS).optional().describe('Replaces the inferred risk tier'),
  verdict: oneOf(['allow', 'ask', 'deny'])
    .optional()
    .describe('A fixed verdict. allow skips Verify and strict mode, but not the limits in this policy'),
  maxCalls: count.optional().describe('Calls allowed in one session'),
  args: z
    .record(name, argumentLimits)
    .optional()
    .describe('Roles and limits by argument; a.b names a nested one'),
});

/** Tool names ignore case, so `Bash: allow` could silently override `bash: deny`. Such pairs are rejected. */
const tools = z.record(name, tool).superRefine((entries, context) => {
  const firstKeys = new Map<string, string>();
  for (const [key, { verdict }] of Object.entries(entries)) {
    if (!verdict) continue;
    const firstKey = firstKeys.get(key.toLowerCase()) ?? key;
    firstKeys.set(key.toLowerCase(), firstKey);
    if (entries[firstKey]?.verdict === verdict) continue;
    const message = `"${firstKey}" and "${key}" are one tool, since letter case is ignored, but their verdicts differ. Keep one.`;
    context.addIssue({ code: 'custom', path: [key], message });
  }
});

const accessList = z.strictObject({
  allow: names.default([]).describe('Treated as if the user had named them'),
  deny: names.default([]).describe('Always denied, whoever names them'),
  otherwise: oneOf(['trace', 'ask', 'deny'])
    .default('trace')
    .describe('For anything on neither list; trace decides by provenance'),
});

const exceptionFields = {
  tool: name.optional(),
  argument: name.optional(),
  value: name.optional(),
  destination: name.optional().describe('As in destinations.allow, for the address that the rule objects to'),
  command: name.optional().describe('The first words of the command that the rule objects to'),
  when: oneOf(['unprompted'])
    .optional()
    .describe('unprompted: only if no untrusted text points to the call, and it is not critical'),
  args: withExactNumbers(z.record(z.string(), z.unknown()))
    .optional()
    .describe('All of the arguments, exactly. A call with any other, or with one more, does not match'),
  reason: z.string().optional().describe('Why the exception exists; not used for matching'),
};

const enabled = z.boolean().default(true);

/** Builds the policy schema. The rule ids are a parameter because the rules import this folder. */
export const createPolicySchema = <Id extends string>(ruleIds: readonly Id[]) =>
  z.strictObject({
    mode: oneOf(MODES).default('balanced'),
    tools: tools.default({}).describe('By name; * matches any run of characters'),
    trustedSources: names.default([]).describe('Tools whose results no outsider can write to'),
    confidentialSources: names.default([]).describe('Tools whose results no outsider may read'),
    destinations: accessList.prefault({}).describe('E-mail addresses, hosts, URLs, accounts and recipients'),
    paths: accessList.prefault({}).describe('A folder covers everything beneath it'),
    commands: z
      .strictObject({
        allow: names.default([]).describe('Always run without asking'),
        deny: names.default([]).describe('Always denied, whoever asks'),
      })
      .prefault({})
      .describe('By their first words, such as "npm test"; each command of a line is matched by itself'),
    exceptions: z
      .array(z.strictObject({ rule: oneOf(ruleIds) as z.ZodType<Id, Id>, ...exceptionFields }))
      .default([])
      .describe('Each waives one rule for calls that match all of its fields'),
    judgeMayAllow: z
      .boolean()
      .default(false)
      .describe(
        'Lets a judge allow a call that would otherwise need approval. The judge then sees no tool results',
      ),
    layers: z
      .strictObject({
        inform: enabled,
        verify: enabled,
        constrain: enabled,
        correct: enabled,
        memory: enabled,
      })
      .prefault({})
      .describe('Switches layers off, to measure what each adds'),
    tuning: z
      .strictObject({
        timeoutSeconds: z
          .number()
          .positive()
          .max(3600)
          .default(30)
          .describe('For a judge, classifier or hook'),
        approvalSeconds: count.default(600),
        tokenSeconds: count.default(600),
        tokenUses: count.default(50),
        checkpointInterval: count.default(3),
        recoveryWindow: count.default(5),
        maxDegradation: z.number().int().min(0).max(4).default(4),
        driftWindow: count.default(20),
        driftThreshold: z.number().min(0).max(1).default(0.3),
      })
      .prefault({}),
  });

/** A valid policy with its defaults filled in. */
export type GuardPolicy = z.output<ReturnType<typeof createPolicySchema<string>>>;
export type PolicyException = GuardPolicy['exceptions'][number];
export type ToolPolicy = z.output<typeof tool>;
export type ArgumentLimits = z.output<typeof argumentLimits>;
