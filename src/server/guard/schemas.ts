import { z } from '@hono/zod-openapi';
import { CONSEQUENCES, MODES, RISK_TIERS, SOURCES } from '../../guard/index.ts';
import { APPROVAL_STATES, CHANNELS, type Ruling } from '../../sessions/index.ts';

export const anyJson = z.any().describe('A string, or any other JSON value');
export const timeSchema = z.number().describe('Milliseconds since 1970');

const optionalText = z.string().optional();
const span = z.object({ start: z.number(), end: z.number() }).openapi('Span');
const verdict = z.enum(['allow', 'ask', 'deny']).openapi('Verdict');
const objection = z.object({ rule: z.string(), reason: z.string() });

export const findingSchema = objection
  .extend({ severity: z.enum(['low', 'medium', 'high']), span, excerpt: z.string() })
  .openapi('Finding');

export const filterResultSchema = z
  .object({ content: anyJson, flagged: z.boolean(), altered: z.boolean(), findings: z.array(findingSchema) })
  .openapi('Filtered');

const evidence = z
  .object({
    argument: optionalText,
    value: optionalText,
    source: z.enum([...SOURCES, 'tool-description', 'model']),
    tool: optionalText,
    callId: optionalText,
    span: span.optional(),
    excerpt: optionalText.describe('Untrusted text: for people, not for the agent'),
  })
  .openapi('Evidence');

const exception = z.object({
  rule: z.string(),
  tool: z.string(),
  argument: optionalText,
  value: optionalText,
  args: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('The entry allows only a call with exactly these arguments'),
});

export const approvalStatusSchema = z
  .object({
    id: z.string(),
    state: z.enum(APPROVAL_STATES),
    expiresAt: timeSchema,
    hasSessionEnded: z.boolean().optional().describe('It can no longer be answered'),
  })
  .openapi('ApprovalStatus');

/** Describes the guard's `Decision` in the OpenAPI document. The compiler checks each reply against it. */
export const decisionSchema = z
  .object({
    verdict,
    layer: z.string(),
    rule: z.string(),
    reason: z.string().describe('Why it was held, or what allowed it'),
    objections: z
      .array(objection)
      .describe('Every reason against the call, most severe first. Empty when it is allowed'),
    consequence: z.enum(CONSEQUENCES),
    evidence: z.array(evidence),
    remedy: optionalText,
    exceptions: z.array(exception).optional(),
    tier: z.enum(RISK_TIERS),
    shadowVerdict: verdict.optional(),
    policyDigest: optionalText.describe('Identifies the policy that made this decision'),
    approval: approvalStatusSchema.optional(),
  })
  .openapi('Decision');

const argumentOrigin = z.object({
  argument: optionalText,
  value: optionalText,
  origin: z.string(),
  from: z.string().describe('The origin in words'),
});

export const recordedDecisionSchema = decisionSchema
  .partial({ objections: true, consequence: true })
  .extend({
    origins: z.array(argumentOrigin).optional().describe('Where each value of a held call came from'),
  })
  .openapi('RecordedDecision', {
    description: 'A decision that an earlier release stored has no objections or consequence',
  }) as z.ZodType as z.ZodType<Ruling>;

const request = approvalStatusSchema.extend({
  askedAt: timeSchema,
  answeredAt: timeSchema.optional(),
  tool: z.string(),
}).shape;
export const approvalSchema = z
  .discriminatedUnion('kind', [
    z.object({
      ...request,
      kind: z.literal('call'),
      sessionId: z.string(),
      channel: z.enum(CHANNELS),
      args: anyJson,
      decision: recordedDecisionSchema,
      forSession: z
        .boolean()
        .optional()
        .describe('It covers the same operation and target until the session ends'),
    }),
    z.object({ ...request, kind: z.literal('tool-change'), server: z.string(), diff: z.string() }),
  ])
  .openapi('Approval');

export const storedSessionSchema = z
  .object({
    id: z.string(),
    channel: z.enum(CHANNELS),
    name: optionalText,
    mode: z.enum(MODES),
    task: z.enum(['seen', 'unseen']),
    workspace: optionalText,
    startedAt: timeSchema,
    activeAt: timeSchema,
  })
  .openapi('StoredSession');
