import { z } from 'zod';
import type { Signer } from '../signer.ts';

/** A session's right to call one tool, for a time and a number of uses. */
export const tokenSchema = z.object({
  tool: z.string(),
  expiresAt: z.number(),
  uses: z.number(),
  signature: z.string(),
});
export type Token = z.infer<typeof tokenSchema>;

/** What a token is bound to beside its own fields. A change to any of it voids the token. */
export interface Grant {
  sessionId: string;
  tool: string;
  /** The signature over the tool's name, description, schema and tier, if it was registered. */
  definition: string | undefined;
  limits: unknown;
}

export function issueToken(signer: Signer, grant: Grant, terms: { expiresAt: number; uses: number }): Token {
  return { tool: grant.tool, ...terms, signature: signer.sign('token', { ...grant, ...terms }) };
}

/** Says what is wrong with a token, if anything. */
export function tokenFault(
  signer: Signer,
  grant: Grant,
  { token, spent, now }: { token: Token; spent: number; now: number },
): string | undefined {
  const { expiresAt, uses, signature } = token;
  if (!signer.verify('token', { ...grant, expiresAt, uses }, signature)) return 'has a bad signature';
  if (now >= expiresAt) return 'has expired';
  return spent >= uses ? 'is used up' : undefined;
}
