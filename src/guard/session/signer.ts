import { createHmac, createSecretKey, randomBytes, timingSafeEqual } from 'node:crypto';
import { canonicalJson } from '../../util/index.ts';

/** HMAC-SHA256 over canonical JSON. The purpose keeps a signature from being used as another kind. */
export interface Signer {
  sign(purpose: string, value: unknown): string;
  verify(purpose: string, value: unknown, signature: unknown): boolean;
}

/** With no secret the key is random, so signatures are valid only within this guard. */
export function createSigner(secret: string | undefined): Signer {
  const key = createSecretKey(secret === undefined ? randomBytes(32) : Buffer.from(secret));
  const sign: Signer['sign'] = (purpose, value) =>
    createHmac('sha256', key)
      .update(`${purpose}\n${canonicalJson(value)}`)
      .digest('hex');
  return {
    sign,
    verify: (purpose, value, signature) =>
      typeof signature === 'string' &&
      /^[\da-f]{64}$/.test(signature) &&
      timingSafeEqual(Buffer.from(signature), Buffer.from(sign(purpose, value))),
  };
}
