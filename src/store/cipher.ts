import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { StorageError } from '../util/index.ts';

const CIPHER = 'aes-256-gcm';
const NONCE = 12;
const TAG = 16;

/** Encrypts what is stored unredacted. `label` names the row, so that a text cannot be moved to another. */
export interface Sealer {
  seal(label: string, text: string): string;
  open(label: string, sealed: string): string;
}

export function createSealer(secret: string): Sealer {
  const key = Buffer.from(hkdfSync('sha256', secret, '', 'mantlet seal', 32));
  return {
    seal(label, text) {
      const nonce = randomBytes(NONCE);
      const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(label));
      const body = [cipher.update(text), cipher.final()];
      return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString('base64');
    },

    open(label, sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      try {
        const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE), { authTagLength: TAG });
        decipher.setAAD(Buffer.from(label)).setAuthTag(bytes.subarray(NONCE, NONCE + TAG));
        return Buffer.concat([decipher.update(bytes.subarray(NONCE + TAG)), decipher.final()]).toString();
      } catch (cause) {
        throw new StorageError('A row in the database was written under another secret, or was changed.', {
          hint: 'Give every process that shares the database the same MANTLET_SECRET, or none of them one.',
          cause,
        });
      }
    },
  };
}
