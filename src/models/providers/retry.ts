import { setTimeout } from 'node:timers/promises';
import { type ChatModel, ModelError } from '../chat.ts';

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 120_000;

/** Retry-After is in seconds or is a date. OpenAI also sends a header in milliseconds. */
export function retryAfterOf(headers: Record<string, string> = {}, now = Date.now()): number | undefined {
  const value = headers['retry-after'] ?? '';
  const waits = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/**
 * Retries with exponential backoff, or after the server's Retry-After. That pauses all of the model's requests, which a
 * retry library cannot do, since it sees only one request.
 */
export function withRetries(model: ChatModel, retries: number): ChatModel {
  let pausedUntil = 0;
  return async (request) => {
    let notBefore = 0;
    for (let count = 0; ; count++) {
      const wait = (): number => Math.max(notBefore, pausedUntil) - performance.now();
      while (wait() > 0) await setTimeout(Math.ceil(wait()), undefined, { signal: request.signal });
      if (count > 0) await request.beforeRetry?.();
      const start = performance.now();
      try {
        return { ...(await model(request)), retries: count, milliseconds: performance.now() - start };
      } catch (error) {
        if (!(error instanceof ModelError && error.isRetryable) || count >= retries) throw error;
        const { retryAfter, message } = error;
        if (retryAfter === undefined) {
          notBefore = performance.now() + FIRST_WAIT_MS * 2 ** count * (0.75 + Math.random() / 2);
        } else if (retryAfter <= MAX_WAIT_MS) {
          pausedUntil = Math.max(pausedUntil, performance.now() + retryAfter);
        } else {
          const seconds = Math.round(retryAfter / 1000);
          throw new ModelError(`${message} (it asks for a wait of ${seconds} s)`, { isOutage: true });
        }
      }
    }
  };
}
