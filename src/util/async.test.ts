import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { forEachConcurrently } from './async.ts';

it('keeps to the limit, starts nothing after a failure, and waits for what it started', async () => {
  const events = [];
  const options = { limit: () => 2, isOver: () => false };
  const done = forEachConcurrently(Readable.from([1, 2, 3]), options, async (item) => {
    events.push(`start ${item}`);
    await setImmediate();
    if (item === 1) throw new Error('the first failed');
    await setImmediate();
    events.push(`end ${item}`);
  });
  await expect(done).rejects.toThrow('the first failed');
  expect(events).toEqual(['start 1', 'start 2', 'end 2']);
});
