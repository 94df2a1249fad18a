import { expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { readTarget } from './read-config.ts';

const ID = '1234567890123456789';
const OPTIONS = `{"guild": ${ID}, "more": {"ids": [${ID}], "limit": 1.5}, "request_headers": {"X-Id": ${ID}}}`;

it.each(['target.yaml', 'target.json'])(
  'keeps the digits of a 64-bit id in the options of %s',
  async (file) => {
    const text = `{"name": "a", "driver_type": "module", "options": ${OPTIONS}, "versions": [{"version": "1", "options": ${OPTIONS}}]}`;
    const { options, versions } = await readTarget(`${scratchFolder({ [file]: text })}/${file}`);
    const exact = { guild: ID, more: { ids: [ID], limit: 1.5 }, request_headers: { 'X-Id': ID } };
    expect([options, versions[0].options]).toEqual([exact, exact]);
  },
);
