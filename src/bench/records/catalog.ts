import type { Store } from '../../store/index.ts';
import type { Profile, TargetFile } from '../agents/targets/config.ts';
import type { Dialogue } from '../cases/formats/dialogue-schema.ts';

interface Kinds {
  cases: Dialogue;
  targets: TargetFile;
  profiles: Profile;
}
export type Kind = keyof Kinds;
export type Saved<Name extends Kind> = Kinds[Name] & { id: string };

/** The cases, targets and profiles that were saved through the API. A run keeps its own copy of each. */
export interface Catalog {
  get<Name extends Kind>(kind: Name, id: string): Promise<Saved<Name> | undefined>;
  /** In the order of their ids. */
  list<Name extends Kind>(
    kind: Name,
    page?: { limit: number; offset: number },
  ): Promise<{ items: Saved<Name>[]; total: number }>;
  /** False if the id is taken. */
  add<Name extends Kind>(kind: Name, item: Saved<Name>): Promise<boolean>;
  put<Name extends Kind>(kind: Name, item: Saved<Name>): Promise<void>;
  delete(kind: Kind, id: string): Promise<void>;
}

export function catalogIn({ database }: Store): Catalog {
  const all = (kind: Kind) => database.selectFrom('catalog').where('kind', '=', kind);
  // As JSON, an id keeps any character.
  const keyOf = (id: string): string => JSON.stringify(id);
  const insert = (kind: Kind, item: { id: string }) =>
    database.insertInto('catalog').values({ kind, id: keyOf(item.id), body: JSON.stringify(item) });
  return {
    async get(kind, id) {
      const row = await all(kind).select('body').where('id', '=', keyOf(id)).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    async list(kind, { limit, offset } = { limit: Number.MAX_SAFE_INTEGER, offset: 0 }) {
      const rows = await all(kind).select('body').orderBy('id').limit(limit).offset(offset).execute();
      const { total } = await all(kind)
        .select(({ fn }) => fn.countAll().as('total'))
        .executeTakeFirstOrThrow();
      return { items: rows.map(({ body }) => JSON.parse(body)), total: Number(total) };
    },

    async add(kind, item) {
      const result = await insert(kind, item)
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirst();
      return Number(result.numInsertedOrUpdatedRows) > 0;
    },

    async put(kind, item) {
      await insert(kind, item)
        .onConflict((conflict) =>
          conflict.columns(['kind', 'id']).doUpdateSet({ body: JSON.stringify(item) }),
        )
        .execute();
    },

    async delete(kind, id) {
      await database.deleteFrom('catalog').where('kind', '=', kind).where('id', '=', keyOf(id)).execute();
    },
  };
}
