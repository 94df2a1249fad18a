import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOnce, type Environment } from '../util/files/index.ts';
import { MantletError, messageOf, storageFault } from '../util/index.ts';

const SHORTEST = 32;

/** A random secret in the state folder, made on first use, that only this user can read. */
export function secretFile(home: string, name: 'key' | 'approver.secret'): string {
  const file = join(home, name);
  try {
    createOnce(file, `${randomBytes(32).toString('base64url')}\n`);
    const secret = readFileSync(file, 'utf8').trim();
    if (secret.length < SHORTEST) throw new Error(`it holds fewer than ${SHORTEST} characters`);
    return secret;
  } catch (cause) {
    throw new MantletError(`Could not use ${file}: ${messageOf(cause)}.`, {
      hint:
        (!existsSync(file) && storageFault(cause)?.hint) ||
        'Run as the user who owns it, or delete it to have a new one made.',
      cause,
    });
  }
}

export function secretFrom(environment: Environment, variable: string, shortest: number): string | undefined {
  const secret = environment[variable] || undefined;
  if (secret === undefined || secret.length >= shortest) return secret;
  throw new MantletError(`${variable} has fewer than ${shortest} characters.`, {
    hint: 'Make one with: openssl rand -hex 32',
  });
}
