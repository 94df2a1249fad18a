import { z } from '@hono/zod-openapi';
import { MODES, RISK_TIERS, SOURCES } from '../guard/index.ts';
import { APPROVAL_STATES, CHANNELS } from '../sessions/index.ts';

/** The shapes that several routes share. */

export const anyJson = z.any().openapi({ description: 'A string, or any other JSON value' });
export const time = z.number().openapi({ description: 'Milliseconds since 1970' });

const span = z.object({ start: z.number(), end: z.number() }).openapi('Span');
const verdict = z.enum(['allow', 'ask', 'deny']).openapi('Verdict');

export const finding = z
  .object({
    rule: z.string(),
    severity: z.enum(['low', 'medium', 'high']),
    reason: z.string(),
    span,
    excerpt: z.string(),
  })
  .openapi('Finding');

export const filtered = z
  .object({ content: anyJson, flagged: z.boolean(), altered: z.boolean(), findings: z.array(finding) })
  .openapi('Filtered');

const evidence = z
  .object({
    argument: z.string().optional(),
    value: z.string().optional(),
    source: z.enum([...SOURCES, 'tool-description', 'model']),
    tool: z.string().optional(),
    callId: z.string().optional(),
    span: span.optional(),
    excerpt: z.string().optional().openapi({ description: 'Untrusted text: for people, not for the agent' }),
  })
  .openapi('Evidence');

export const approvalStatus = z
  .object({ id: z.string(), state: z.enum(APPROVAL_STATES), expiresAt: time })
  .openapi('ApprovalStatus');

export const decision = z
  .object({
    verdict,
    layer: z.string(),
    rule: z.string(),
    reason: z.string().openapi({ description: 'Why it was held, or what allowed it' }),
    objections: z
      .array(z.object({ rule: z.string(), reason: z.string() }))
      .openapi({ description: 'Every reason against the call, gravest first. Empty when it is allowed' }),
    consequence: z.enum(['inert', 'contained', 'crossing', 'critical']),
    evidence: z.array(evidence),
    remedy: z.string().optional(),
    exceptions: z
      .array(
        z.object({
          rule: z.string(),
          tool: z.string(),
          argument: z.string().optional(),
          value: z.string().optional(),
          args: z
            .record(z.string(), z.unknown())
            .optional()
            .openapi({ description: 'The entry allows only a call with exactly these arguments' }),
        }),
      )
      .optional(),
    tier: z.enum(RISK_TIERS),
    shadowVerdict: verdict.optional(),
    approval: approvalStatus.optional(),
  })
  .openapi('Decision');

export const recordedDecision = decision
  .partial({ objections: true, consequence: true })
  .openapi('RecordedDecision', {
    description: 'One that an earlier release stored has no objections or consequence',
  });

const asked = { ...approvalStatus.shape, askedAt: time, tool: z.string() };
export const approval = z
  .discriminatedUnion('kind', [
    z.object({
      ...asked,
      kind: z.literal('call'),
      sessionId: z.string(),
      channel: z.enum(CHANNELS),
      args: anyJson,
      decision: recordedDecision,
    }),
    z.object({ ...asked, kind: z.literal('tool-change'), server: z.string(), diff: z.string() }),
  ])
  .openapi('Approval');

export const storedSession = z
  .object({
    id: z.string(),
    channel: z.enum(CHANNELS),
    name: z.string().optional(),
    mode: z.enum(MODES),
    task: z.enum(['seen', 'unseen']),
    workspace: z.string().optional(),
    startedAt: time,
    activeAt: time,
  })
  .openapi('StoredSession');

export const idParameter = z.object({ id: z.string() });

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});

/** For a list whose every item takes work. */
export const smallPageQuery = pageQuery.extend({ limit: z.coerce.number().int().min(1).max(50).default(20) });

export const baseline = z
  .string()
  .optional()
  .describe("The baseline's run, unless this one holds both sides");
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
    description: 'What went wrong, and the fix',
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
