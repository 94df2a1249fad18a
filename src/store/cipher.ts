import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { report } from '../monitoring/index.ts';
import { StorageError } from '../util/index.ts';

const ALGORITHM = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what is stored without redaction. `label` identifies the row, so that a text cannot be moved to another row. */
export interface Cipher {
  encrypt(label: string, text: string): string;
  decrypt(label: string, encrypted: string): string;
}

export function createCipher(secret: string): Cipher {
  const key = Buffer.from(hkdfSync('sha256', secret, '', 'mantlet seal', 32));
  return {
    encrypt(label, text) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(ALGORITHM, key, nonce).setAAD(Buffer.from(label));
      const body = [cipher.update(text), cipher.final()];
      return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString('base64');
    },

    decrypt(label, encrypted) {
      const bytes = Buffer.from(encrypted, 'base64');
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const tag = bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES);
      const body = bytes.subarray(NONCE_BYTES + TAG_BYTES);
      try {
        const decipher = createDecipheriv(ALGORITHM, key, nonce, { authTagLength: TAG_BYTES });
        decipher.setAAD(Buffer.from(label)).setAuthTag(tag);
        return Buffer.concat([decipher.update(body), decipher.final()]).toString();
      } catch (cause) {
        report({ type: 'store-error' });
        throw new StorageError('A row in the database was encrypted with another secret, or was changed.', {
          hint: 'Give every process that shares the database the same MANTLET_SECRET, or set it for none of them.',
          cause,
        });
      }
    },
  };
}
