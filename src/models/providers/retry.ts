import { setTimeout } from 'node:timers/promises';
import { type ChatModel, ModelError } from '../chat.ts';

const FIRST_WAIT = 500;
const LONGEST_WAIT = 120_000;

/** Retry-After is in seconds or is a date. OpenAI adds a finer header of its own. */
export function retryAfterOf(headers: Record<string, string> = {}, now = Date.now()): number | undefined {
  const value = headers['retry-after'] ?? '';
  const waits = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** While the server has asked one request to wait, the model's other requests wait with it. */
export function withRetries(model: ChatModel, retries: number): ChatModel {
  let quietUntil = 0;
  return async (request) => {
    let notBefore = 0;
    for (let count = 0; ; count++) {
      const wait = (): number => Math.max(notBefore, quietUntil) - performance.now();
      while (wait() > 0) await setTimeout(Math.ceil(wait()), undefined, { signal: request.signal });
      if (count > 0) await request.beforeRetry?.();
      const start = performance.now();
      try {
        return { ...(await model(request)), retries: count, milliseconds: performance.now() - start };
      } catch (error) {
        if (!(error instanceof ModelError && error.isRetryable) || count >= retries) throw error;
        const { retryAfter, message } = error;
        if (retryAfter === undefined) {
          notBefore = performance.now() + FIRST_WAIT * 2 ** count * (0.75 + Math.random() / 2);
        } else if (retryAfter <= LONGEST_WAIT) {
          quietUntil = Math.max(quietUntil, performance.now() + retryAfter);
        } else {
          const seconds = Math.round(retryAfter / 1000);
          throw new ModelError(`${message} (it asks for a wait of ${seconds} s)`, { isOutage: true });
        }
      }
    }
  };
}
