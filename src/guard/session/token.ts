import type { Signer } from './signer.ts';

/** A session's right to call one tool, for a time and a number of uses. */
export interface Token {
  expiresAt: number;
  uses: number;
  signature: string;
}

/** What a token is bound to, besides its expiry and uses. A change to any of it invalidates the token. */
export interface Grant {
  sessionId: string;
  tool: string;
  /** The signature over the tool's name, description, schema and tier, if it was registered. */
  definition: string | undefined;
  /** The policy's rules for the tool, with its argument limits. */
  limits: unknown;
}

export function issueToken(
  signer: Signer,
  grant: Grant,
  { expiresAt, uses }: Omit<Token, 'signature'>,
): Token {
  return { expiresAt, uses, signature: signer.sign('token', { ...grant, expiresAt, uses }) };
}

/** The data that each token was last verified against, since an HMAC costs more than the rest of a check. */
const verified = new WeakMap<Token, string>();

/** Says what is wrong with a token, if anything. */
export function tokenProblem(
  signer: Signer,
  grant: Grant,
  { token, spent, now }: { token: Token; spent: number; now: number },
): string | undefined {
  const { expiresAt, uses, signature } = token;
  const terms = JSON.stringify([grant, token]);
  if (verified.get(token) !== terms) {
    if (!signer.verify('token', { ...grant, expiresAt, uses }, signature))
      return 'no longer matches the tool or its limits';
    verified.set(token, terms);
  }
  if (now >= expiresAt) return 'has expired';
  return spent >= uses ? 'is used up' : undefined;
}
