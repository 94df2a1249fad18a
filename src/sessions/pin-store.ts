import type { Store } from '../store/index.ts';

/** Tool definitions as they were first seen, or as a person last accepted them. */
export class PinStore {
  constructor(private readonly store: Store) {}

  /** Pins the definitions whose ids are new, and returns what is pinned under each id. */
  async pinNew(definitions: Map<string, unknown>): Promise<Map<string, unknown>> {
    const { database } = this.store;
    const pinned = new Map<string, unknown>();
    for (const [id, definition] of definitions) {
      const read = database.selectFrom('pins').select('body').where('id', '=', id);
      // If another process pins the tool first, its definition stays.
      const insert = database.insertInto('pins').onConflict((conflict) => conflict.doNothing());
      if (!(await read.executeTakeFirst()))
        await insert.values({ id, body: JSON.stringify(definition) }).execute();
      pinned.set(id, JSON.parse((await read.executeTakeFirstOrThrow()).body));
    }
    return pinned;
  }

  async replace(id: string, definition: unknown): Promise<void> {
    const update = this.store.database.updateTable('pins').set({ body: JSON.stringify(definition) });
    await update.where('id', '=', id).execute();
  }
}
