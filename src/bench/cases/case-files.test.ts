import { expect, it, vi } from 'vitest';
import { MantletError } from '../../util/index.ts';
import { mapCollectingErrors } from './case-files.ts';

it('stops after 100 items that fail with the same message', async () => {
  const work = vi.fn(() => Promise.reject(new MantletError('cases.json:1: name: missing')));
  await expect(mapCollectingErrors(Array(1000).fill({}), work)).rejects.toThrow(
    /^cases\.json:1: name: missing$/,
  );
  expect(work).toHaveBeenCalledTimes(100);
});
