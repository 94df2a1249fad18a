import { expect, it } from 'vitest';
import { HttpError } from '../../util/http/index.ts';
import { explainStorageError, MantletError } from '../../util/index.ts';
import { requireRun } from './find-run.ts';

const refusalFor = (error) =>
  requireRun(
    {
      database: {
        selectFrom() {
          throw error;
        },
      },
    },
    'latest',
  ).catch(HttpError.from);

it('tells a store that fails from a run that is not there, and keeps its path to itself', async () => {
  const missing = await refusalFor(new MantletError('There is no run "latest".'));
  const failed = await refusalFor(explainStorageError({ code: 'SQLITE_CORRUPT' }, '/srv/mantlet.db'));
  expect([missing.status, failed.status]).toEqual([404, 503]);
  expect(failed.message).not.toContain('/srv');
});
