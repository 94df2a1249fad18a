import type { Kysely } from 'kysely';
import type { SharedState } from '../sessions/records.ts';
import { chunked } from '../util/index.ts';

export interface MarkTables {
  marks: { key: string };
}

const ROWS_AT_ONCE = 500;

export function marksIn<Tables extends MarkTables>(
  tables: Kysely<Tables>,
): Pick<SharedState, 'addMarks' | 'hasMark'> {
  const database = tables as unknown as Kysely<MarkTables>;
  return {
    async addMarks(keys) {
      for (const some of chunked(keys, ROWS_AT_ONCE))
        await database
          .insertInto('marks')
          .values(some.map((key) => ({ key })))
          .onConflict((conflict) => conflict.doNothing())
          .execute();
    },

    hasMark: async (key) =>
      (await database.selectFrom('marks').select('key').where('key', '=', key).execute()).length > 0,
  };
}
