import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { lstatSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFile, createOnce, inputName, makeFolder, readText, SIZE_LIMITS } from '../util/files/index.ts';
import { MantletError, sha256 } from '../util/index.ts';

/** The SHA-256 of the public key, in DER. */
export function keyIdOf(key: KeyObject): string {
  return sha256((key.type === 'public' ? key : createPublicKey(key)).export({ type: 'spki', format: 'der' }));
}

const pemOf = (key: KeyObject): string =>
  String(key.export({ type: key.type === 'public' ? 'spki' : 'pkcs8', format: 'pem' }));

/** Writes `file` and `file.pub`, in PEM, and returns the key's id. It never replaces a file. */
export function generateKey(file: string): string {
  const taken = [file, `${file}.pub`].find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken)
    throw new MantletError(`${taken} exists, and a key is never replaced.`, { hint: 'Name another file.' });
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  makeFolder(dirname(file));
  createFile(file, pemOf(privateKey), 0o600);
  try {
    createFile(`${file}.pub`, pemOf(publicKey));
  } catch (error) {
    rmSync(file);
    throw error;
  }
  return keyIdOf(publicKey);
}

/** Parses an Ed25519 key in PEM. `source` names it in the error. */
export function parseKey(text: string, kind: 'private' | 'public', source: string): KeyObject {
  const body = text.split(`-----BEGIN ${kind.toUpperCase()} KEY-----`)[1]?.split('-----')[0] ?? '';
  // A secret store may have escaped or removed the line breaks.
  const der = { key: Buffer.from(body.replaceAll('\\n', ''), 'base64'), format: 'der' } as const;
  const isPrivate = kind === 'private';
  try {
    const key = isPrivate
      ? createPrivateKey({ ...der, type: 'pkcs8' })
      : createPublicKey({ ...der, type: 'spki' });
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // OpenSSL's message would not help, so the one below serves for both.
  }
  const [file, note] = isPrivate ? ['FILE', ', with no passphrase'] : ['FILE.pub', ''];
  throw new MantletError(`${source}: not an Ed25519 ${kind} key in PEM${note}.`, {
    hint: `Give the ${file} that "mantlet evidence keygen --out FILE" wrote.`,
  });
}

export async function readKey(file: string, kind: 'private' | 'public'): Promise<KeyObject> {
  return parseKey(await readText(file, SIZE_LIMITS.key), kind, inputName(file));
}

/** Reads the private key in `file`, creating it if needed. Two commands that start at once get the same key. */
export async function readOrCreateKey(file: string): Promise<KeyObject> {
  createOnce(file, pemOf(generateKeyPairSync('ed25519').privateKey));
  const key = await readKey(file, 'private');
  createOnce(`${file}.pub`, pemOf(createPublicKey(key)));
  return key;
}
