import { createHmac, randomBytes } from 'node:crypto';
import { secretFile } from '../../store/index.ts';

/** A state folder that cannot be written has no key to keep, and any secret one will do. */
function keyIn(home: string): string | Buffer {
  try {
    return secretFile(home, 'key');
  } catch {
    return randomBytes(32);
  }
}

/**
 * With a case's plain digest, a reader could test guesses at what the bundle hides of that case. So the bundle has a
 * keyed one, which is the same in every export from this state folder.
 */
export function digestHider(home: string): (digest: string) => string {
  const key = keyIn(home);
  return (digest) => `hmac-sha256:${createHmac('sha256', key).update(`case digest ${digest}`).digest('hex')}`;
}
