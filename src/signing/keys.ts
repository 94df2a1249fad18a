import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { lstatSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFile, createOnce, makeFolder, nameOf, readText, SIZE_LIMITS } from '../util/files/index.ts';
import { MantletError, sha256 } from '../util/index.ts';

/** The SHA-256 of the public key, in DER. */
export function keyIdOf(key: KeyObject): string {
  return sha256((key.type === 'public' ? key : createPublicKey(key)).export({ type: 'spki', format: 'der' }));
}

const pemOf = (key: KeyObject): string =>
  String(key.export({ type: key.type === 'public' ? 'spki' : 'pkcs8', format: 'pem' }));

/** Writes `file` and `file.pub`, in PEM, and returns the key's id. It never replaces a file. */
export function generateKey(file: string): string {
  const taken = [file, `${file}.pub`].find((each) => lstatSync(each, { throwIfNoEntry: false }));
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

function parseKey(text: string, kind: 'private' | 'public'): KeyObject | undefined {
  const label = `${kind.toUpperCase()} KEY-----`;
  const body = text.split(`-----BEGIN ${label}`)[1]?.split('-----')[0] ?? '';
  // A secret store may have changed the line breaks.
  const key = Buffer.from(body.replaceAll('\\n', ''), 'base64');
  try {
    return kind === 'private'
      ? createPrivateKey({ key, format: 'der', type: 'pkcs8' })
      : createPublicKey({ key, format: 'der', type: 'spki' });
  } catch {
    return undefined;
  }
}

/** `name` is for the error. */
export function keyIn(text: string, kind: 'private' | 'public', name: string): KeyObject {
  const key = parseKey(text, kind);
  if (key?.asymmetricKeyType === 'ed25519') return key;
  throw new MantletError(
    `${name}: not an Ed25519 ${kind} key in PEM${kind === 'private' ? ', with no passphrase' : ''}.`,
    {
      hint: `Give the ${kind === 'private' ? 'FILE' : 'FILE.pub'} that "mantlet evidence keygen --out FILE" wrote.`,
    },
  );
}

export async function readKey(file: string, kind: 'private' | 'public'): Promise<KeyObject> {
  return keyIn(await readText(file, SIZE_LIMITS.key), kind, nameOf(file));
}

/** The private key in `file`, which is made if there is none. Two commands that start at once end up with the same one. */
export async function ownKey(file: string): Promise<KeyObject> {
  createOnce(file, pemOf(generateKeyPairSync('ed25519').privateKey));
  const key = await readKey(file, 'private');
  createOnce(`${file}.pub`, pemOf(createPublicKey(key)));
  return key;
}
