import { createHmac, randomBytes } from 'node:crypto';
import type { Kysely } from 'kysely';
import { MantletError } from '../../util/index.ts';
import { SCHEMA } from './migrations.ts';

type Database = Kysely<{ secrets: { name: string; value: string } }>;

/** Stores `value` unless another process stored one first, and returns the stored value. */
async function firstValue(database: Database, name: string, value: string): Promise<string> {
  const read = database.selectFrom('secrets').select('value').where('name', '=', name);
  const known = await read.executeTakeFirst();
  if (known) return known.value;
  await database
    .insertInto('secrets')
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await read.executeTakeFirstOrThrow()).value;
}

/** The key is generated on first use, like the one in a state folder. */
export function storedKey(database: Database): Promise<string> {
  return firstValue(database, 'key', randomBytes(32).toString('base64url'));
}

export async function checkKey(database: Database, key: string): Promise<void> {
  const fingerprint = createHmac('sha256', key).update('mantlet fingerprint').digest('base64url');
  if ((await firstValue(database, 'fingerprint', fingerprint)) === fingerprint) return;
  throw new MantletError("This database's servers and workers were started with another MANTLET_SECRET.", {
    hint: `Give them all the same secret, or none. To change it, stop them, and run: DELETE FROM ${SCHEMA}.secrets WHERE name = 'fingerprint'`,
  });
}
