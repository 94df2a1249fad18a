import { z } from 'zod';
import { STATUSES } from './codes.ts';

/** The request on chain that an audit answers. */
export const auditRequestSchema = z.object({
  chain_id: z.int(),
  registry: z.string(),
  token_id: z.int(),
  audit_id: z.int(),
  developer: z.string(),
  transaction: z.string(),
  block: z.int(),
});
export type AuditRequest = z.output<typeof auditRequestSchema>;

/** What a list shows of an audit. */
export const auditSummarySchema = z.object({
  agentName: z.string().nullable(),
  status: z.enum(STATUSES),
  score: z.int(),
  scope: z.enum(['sandbox', 'protocol']).optional(),
  request: auditRequestSchema.optional(),
});
export type AuditSummary = z.output<typeof auditSummarySchema>;
