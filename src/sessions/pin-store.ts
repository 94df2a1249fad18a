import type { Store } from '../store/index.ts';
import type { PinStore } from './records.ts';

export function pinsIn({ database }: Store): PinStore {
  return {
    async pinNew(definitions) {
      const pinned = new Map<string, unknown>();
      for (const [id, definition] of definitions) {
        const read = () => database.selectFrom('pins').select('body').where('id', '=', id).executeTakeFirst();
        let row = await read();
        if (!row) {
          // Another process may get there first, and then its pin stands.
          await database
            .insertInto('pins')
            .values({ id, body: JSON.stringify(definition) })
            .onConflict((conflict) => conflict.doNothing())
            .execute();
          row = await read();
        }
        pinned.set(id, row && JSON.parse(row.body));
      }
      return pinned;
    },

    async replace(id, definition) {
      await database
        .updateTable('pins')
        .set({ body: JSON.stringify(definition) })
        .where('id', '=', id)
        .execute();
    },
  };
}
