import { LRUCache } from 'lru-cache';
import { type Guard, settingsOf } from '../../guard/index.ts';

const MAX_CLEAN_ANSWERS = 50_000;
const answersByGuard = new WeakMap<Guard, LRUCache<string, true>>();

/** The user's messages are part of it, because in another conversation the same words may be an outsider's. */
interface Answer {
  scope: string | undefined;
  userTexts: unknown[];
  text: string;
}

function keyOf(guard: Guard, { scope, userTexts, text }: Answer): string {
  return settingsOf(guard).signer.sign('answer', [scope, userTexts, text.trim()]);
}

/** Remembers an answer that no untrusted content influenced, so that it does not taint the next request. */
export function rememberCleanAnswer(guard: Guard, answer: Answer): void {
  const answers = answersByGuard.get(guard) ?? new LRUCache({ max: MAX_CLEAN_ANSWERS });
  answersByGuard.set(guard, answers.set(keyOf(guard, answer), true));
}

/** An answer that was evicted, or that another process saw, is not known to be clean. */
export function isCleanAnswer(guard: Guard, answer: Answer): boolean {
  return answersByGuard.get(guard)?.get(keyOf(guard, answer)) === true;
}
