/** Runs `work`, and after `milliseconds` rejects and aborts its signal. `outer` also aborts that signal. */
export async function withTimeout<T>(
  milliseconds: number,
  work: (signal: AbortSignal) => T | PromiseLike<T>,
  outer?: AbortSignal,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const forwardAbort = (): void => controller.abort(outer?.reason);
  outer?.addEventListener('abort', forwardAbort);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => {
      const error = new Error(`no answer within ${milliseconds} ms`);
      reject(error);
      controller.abort(error);
    }, milliseconds);
  });
  try {
    return await Promise.race([work(controller.signal), expiry]);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', forwardAbort);
  }
}

/** Returns a function that runs each task after the one before has ended, whether or not that one failed. */
export function createSerialQueue(): <Result>(task: () => Result | Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  };
}

/** Like `createSerialQueue`, with a queue for each key that has tasks. */
export function createKeyedQueue(): <Result>(key: string, task: () => Promise<Result>) => Promise<Result> {
  const queues = new Map<string, Promise<unknown>>();
  return (key, task) => {
    const result = (queues.get(key) ?? Promise.resolve()).then(task);
    const last: Promise<unknown> = result
      .catch(() => {})
      .then(() => queues.get(key) === last && queues.delete(key));
    queues.set(key, last);
    return result;
  };
}

/**
 * Runs `work` on each item, at most `limit()` at a time. It starts no more after a failure or once `isOver()` is true,
 * and always waits for those that it has started.
 */
export async function forEachConcurrently<Item>(
  items: AsyncIterable<Item>,
  { limit, isOver }: { limit(): number; isOver(): boolean },
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const running = new Set<Promise<unknown>>();
  const failures: unknown[] = [];
  try {
    for await (const item of items) {
      while (running.size >= limit()) await Promise.race(running);
      if (failures.length > 0 || isOver()) break;
      const task = work(item)
        .catch((error) => failures.push(error))
        .finally(() => running.delete(task));
      running.add(task);
    }
  } finally {
    await Promise.all(running);
  }
  if (failures.length > 0) throw failures[0];
}
