import { createHmac, createSecretKey, randomBytes, timingSafeEqual } from 'node:crypto';
import { canonicalJson } from '../../util/index.ts';

/** HMAC-SHA256 over canonical JSON. The purpose keeps a signature from being used as another kind. */
export type Signer = ReturnType<typeof createSigner>;

/** With no secret the key is random, so signatures are valid only within this guard. */
export function createSigner(secret: string | undefined) {
  const key = createSecretKey(secret === undefined ? randomBytes(32) : Buffer.from(secret));
  const sign = (purpose: string, value: unknown): string =>
    createHmac('sha256', key)
      .update(`${purpose}\n${canonicalJson(value)}`)
      .digest('hex');
  return {
    sign,
    verify: (purpose: string, value: unknown, signature: unknown): boolean =>
      typeof signature === 'string' &&
      /^[\da-f]{64}$/.test(signature) &&
      timingSafeEqual(Buffer.from(signature), Buffer.from(sign(purpose, value))),
  };
}
