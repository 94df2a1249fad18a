import { createDecipheriv, pbkdf2Sync, scryptSync } from 'node:crypto';
import { type Hex, keccak256, toHex } from 'viem';
import { z } from 'zod';
import { MantletError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { validate } from '../core/validate.ts';
import { SIZE_LIMITS } from '../input/limits.ts';
import { readDocument } from '../input/read-yaml.ts';

const bytes = z.hex().transform((text) => Buffer.from(text, 'hex'));
const common = {
  cipher: z.literal('aes-128-ctr'),
  ciphertext: bytes,
  mac: bytes,
  cipherparams: z.object({ iv: bytes }),
};

const cryptoSchema = z.discriminatedUnion('kdf', [
  z.object({
    ...common,
    kdf: z.literal('scrypt'),
    kdfparams: z.object({ salt: bytes, n: z.int().max(2 ** 20), r: z.int().max(8), p: z.int().max(16) }),
  }),
  z.object({
    ...common,
    kdf: z.literal('pbkdf2'),
    kdfparams: z.object({ salt: bytes, c: z.int().max(1e7) }),
  }),
]);

function derive({ kdf, kdfparams }: z.output<typeof cryptoSchema>, password: string): Buffer {
  if (kdf === 'pbkdf2') return pbkdf2Sync(password, kdfparams.salt, kdfparams.c, 32, 'sha256');
  const { salt, n: N, r, p } = kdfparams;
  return scryptSync(password, salt, 32, { N, r, p, maxmem: 2 ** 31 });
}

/** Opens a version 3 keystore, as `cast wallet import` and geth write it. */
export async function readKeystore(file: string, password: string): Promise<Hex> {
  const { value } = await readDocument(file, SIZE_LIMITS.key);
  const crypto = validate(cryptoSchema, isRecord(value) && (value.crypto ?? value.Crypto), {
    locate: () => file,
    hint: 'Give a version 3 keystore, such as "cast wallet import" writes.',
  });
  const key = derive(crypto, password);
  if (keccak256(Buffer.concat([key.subarray(16), crypto.ciphertext])) !== toHex(crypto.mac))
    throw new MantletError(`${file}: the password is wrong.`, { hint: 'Set MANTLET_KEYSTORE_PASSWORD.' });
  return toHex(
    createDecipheriv('aes-128-ctr', key.subarray(0, 16), crypto.cipherparams.iv).update(crypto.ciphertext),
  );
}
