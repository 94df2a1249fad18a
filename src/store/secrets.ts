import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOnce, type Environment } from '../util/files/index.ts';
import { explainStorageError, MantletError, messageOf } from '../util/index.ts';

import type { Store } from './store.ts';

const MIN_FILE_SECRET_LENGTH = 32;

/** Reads a random secret from the state folder. It is created on first use, and only this user can read it. */
export function secretFile(home: string, name: 'key' | 'approver.secret' | 'hook.token'): string {
  const file = join(home, name);
  try {
    createOnce(file, `${randomBytes(32).toString('base64url')}\n`);
    const secret = readFileSync(file, 'utf8').trim();
    if (secret.length < MIN_FILE_SECRET_LENGTH)
      throw new Error(`it holds fewer than ${MIN_FILE_SECRET_LENGTH} characters`);
    return secret;
  } catch (cause) {
    throw new MantletError(`Could not use ${file}: ${messageOf(cause)}.`, {
      hint:
        (!existsSync(file) && explainStorageError(cause)?.hint) ||
        'Run as the user who owns it, or delete it to generate a new one.',
      cause,
    });
  }
}

export function secretFrom(
  environment: Environment,
  variable: string,
  minLength: number,
): string | undefined {
  const secret = environment[variable] || undefined;
  if (secret === undefined || secret.length >= minLength) return secret;
  throw new MantletError(`${variable} has fewer than ${minLength} characters.`, {
    hint: 'Generate one with: openssl rand -hex 32',
  });
}

export interface StoreContext {
  store: Store;
  home: string;
  environment: Environment;
}

/** The key that encrypts open sessions, and from which placeholders and digests are made. */
export function storeKeyOf({ store, home, environment }: StoreContext): string {
  return store.cluster?.key ?? secretFrom(environment, 'MANTLET_SECRET', 32) ?? secretFile(home, 'key');
}
