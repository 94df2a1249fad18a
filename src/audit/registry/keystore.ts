import { createDecipheriv, pbkdf2Sync, scryptSync } from 'node:crypto';
import { type Hex, keccak256, toHex } from 'viem';
import { z } from 'zod';
import { readDocument, SIZE_LIMITS, validateFile } from '../../util/files/index.ts';
import { fieldOf, isRecord, MantletError } from '../../util/index.ts';

const hex = z
  .string()
  .trim()
  .regex(/^(?:[\da-f]{2})+$/i, { error: 'expected pairs of hex digits', abort: true });
const hexOf = (digits: number) => hex.length(digits, `expected ${digits} hex digits`);
const upTo = (max: number) => z.int().min(1).max(max);
const bytes = (text: string): Buffer => Buffer.from(text, 'hex');

const common = {
  cipher: z.literal('aes-128-ctr'),
  ciphertext: hexOf(64),
  mac: hexOf(64),
  cipherparams: z.object({ iv: hexOf(32) }),
};

const scryptParams = z.object({ salt: hex, n: upTo(2 ** 20), r: upTo(8), p: upTo(16) });
const cryptoSchema = z.discriminatedUnion('kdf', [
  z.object({ ...common, kdf: z.literal('scrypt'), kdfparams: scryptParams }),
  z.object({ ...common, kdf: z.literal('pbkdf2'), kdfparams: z.object({ salt: hex, c: upTo(1e7) }) }),
]);
const keystoreSchema = z.object({ crypto: cryptoSchema });

const HINT = 'Give a version 3 keystore, such as "cast wallet import" writes.';

function deriveKey(file: string, { kdf, kdfparams }: z.output<typeof cryptoSchema>, password: string) {
  const salt = bytes(kdfparams.salt);
  if (kdf === 'pbkdf2') return pbkdf2Sync(password, salt, kdfparams.c, 32, 'sha256');
  const { n: N, r, p } = kdfparams;
  try {
    return scryptSync(password, salt, 32, { N, r, p, maxmem: 2 ** 31 });
  } catch (cause) {
    const message = `${file}: scrypt cannot be run with n = ${N}, r = ${r} and p = ${p}.`;
    throw new MantletError(message, { hint: HINT, cause });
  }
}

/** Opens a version 3 keystore, as `cast wallet import` and geth write it. */
export async function readKeystore(file: string, password: string): Promise<Hex> {
  const { value, locate } = await readDocument(file, SIZE_LIMITS.key);
  if (!isRecord(fieldOf(value, 'crypto')))
    throw new MantletError(`${file}: not plain JSON with a "crypto" object.`, { hint: HINT });
  const { crypto } = validateFile(keystoreSchema, value, { locate, hint: HINT });
  const key = deriveKey(file, crypto, password);
  const ciphertext = bytes(crypto.ciphertext);
  if (keccak256(Buffer.concat([key.subarray(16), ciphertext])) !== toHex(bytes(crypto.mac)))
    throw new MantletError(`${file}: the password is wrong.`, { hint: 'Set MANTLET_KEYSTORE_PASSWORD.' });
  const decipher = createDecipheriv('aes-128-ctr', key.subarray(0, 16), bytes(crypto.cipherparams.iv));
  return toHex(decipher.update(ciphertext));
}
