import { expect, it, vi } from 'vitest';
import { MantletError } from '../../util/index.ts';
import { collect } from './case-files.ts';

it('stops after 100 items that fail with the same message', async () => {
  const work = vi.fn(() => Promise.reject(new MantletError('cases.json:1: name: missing')));
  await expect(collect(Array(1000).fill({}), work)).rejects.toThrow(/^cases\.json:1: name: missing$/);
  expect(work).toHaveBeenCalledTimes(100);
});
