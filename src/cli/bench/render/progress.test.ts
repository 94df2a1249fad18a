import { expect, it, onTestFinished, vi } from 'vitest';
import { Progress } from './progress.ts';

it('works out the time left from the trials of this process alone', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const lines = [];
  const progress = new Progress(100, 40, { isTTY: false, write: (line) => lines.push(line) });
  for (let count = 0; count < 10; count++) progress.add({ error: count === 0 ? 'down' : undefined });
  vi.advanceTimersByTime(20_000);
  progress.stop();
  expect(lines).toEqual(
    ['50 s', '2 min'].map((left) => `████████████░░░░░░░░░░░░ 50/100, ${left} left, 1 errored\n`),
  );
});
