import { z } from 'zod';
import { isRecord } from '../../util/index.ts';
import type { CheckedCall } from '../call/index.ts';
import { SOURCES } from '../content/index.ts';

const finding = z.object({
  rule: z.string(),
  severity: z.enum(['low', 'medium', 'high']),
  reason: z.string(),
  span: z.object({ start: z.number(), end: z.number() }),
  excerpt: z.string(),
});

export const toolDefinitionSchema = z.object({
  name: z.string().min(1).max(1000),
  description: z.string().optional(),
  inputSchema: z.unknown().optional(),
  annotations: z
    .object({ readOnlyHint: z.boolean(), destructiveHint: z.boolean(), openWorldHint: z.boolean() })
    .partial()
    .optional(),
});

/** Events store the answers of models, hooks and the clock, so that replaying them calls none of those. */
export const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('content'),
    origin: z.object({
      source: z.enum([...SOURCES, 'tool-description']),
      tool: z.string().optional(),
      callId: z.string().optional(),
    }),
    text: z.string(),
    trusted: z.boolean(),
    findings: z.array(finding),
  }),
  z.object({ type: z.literal('task-unseen') }),
  z.object({ type: z.literal('workspace'), folder: z.string() }),
  /** The folder that the agent's shell is in, as its client states it. */
  z.object({ type: z.literal('cwd'), folder: z.string() }),
  z.object({ type: z.literal('answer'), text: z.string() }),
  z.object({ type: z.literal('unread'), reason: z.string() }),
  /** The model has this content, unlike `unread` content, which was withheld. */
  z.object({ type: z.literal('unseen'), reason: z.string() }),
  z.object({ type: z.literal('tool'), definition: toolDefinitionSchema, accepted: z.boolean() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  z.object({ type: z.literal('token'), tool: z.string(), expiresAt: z.number(), uses: z.number() }),
  z.object({ type: z.literal('checkpoint'), handles: z.array(z.tuple([z.string(), z.string()])) }),
  z.object({ type: z.literal('rollback'), since: z.number() }),
  z.object({
    type: z.literal('call'),
    call: z.object({
      id: z.string().optional(),
      tool: z.string(),
      args: z.custom<CheckedCall['args']>(isRecord),
    }),
    outcome: z.enum(['allowed', 'held', 'unsafe']),
    /** Only temporary rules held the call, so it does not count as a violation. */
    isPassing: z.boolean().optional(),
  }),
  z.object({ type: z.literal('refused-call') }),
  z.object({
    type: z.literal('memory-write'),
    key: z.string(),
    previous: z.string().optional(),
    isExternal: z.boolean(),
  }),
  z.object({ type: z.literal('anomaly'), rule: z.string(), reason: z.string() }),
]);

export type SessionEvent = z.infer<typeof eventSchema>;
export type EventOfType<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;
