import { expect, it } from 'vitest';
import { Refusal } from '../../util/http/index.ts';
import { MantletError, storageFault } from '../../util/index.ts';
import { runAt } from './find-run.ts';

const refusalFor = (error) =>
  runAt(
    {
      database: {
        selectFrom() {
          throw error;
        },
      },
    },
    'latest',
  ).catch(Refusal.from);

it('tells a store that fails from a run that is not there, and keeps its path to itself', async () => {
  const missing = await refusalFor(new MantletError('There is no run "latest".'));
  const failed = await refusalFor(storageFault({ code: 'SQLITE_CORRUPT' }, '/srv/mantlet.db'));
  expect([missing.status, failed.status]).toEqual([404, 503]);
  expect(failed.message).not.toContain('/srv');
});
