import type { Store } from '../../store/index.ts';
import type { TargetFile, TargetProfile } from '../agents/targets/config.ts';
import type { Dialogue } from '../cases/formats/dialogue-schema.ts';

export type CatalogKind = 'cases' | 'targets' | 'profiles';
type CatalogItem<Kind extends CatalogKind = CatalogKind> = { id: string } & {
  cases: Dialogue;
  targets: TargetFile;
  profiles: TargetProfile;
}[Kind];

/** The cases, targets and profiles that were saved through the API. A run keeps its own copy of each. */
export function catalogOf({ database }: Store) {
  const all = (kind: CatalogKind) => database.selectFrom('catalog').where('kind', '=', kind);
  // An id is stored as JSON, so that it may have any character.
  const keyOf = (id: string): string => JSON.stringify(id);
  const insert = (kind: CatalogKind, item: { id: string }) =>
    database.insertInto('catalog').values({ kind, id: keyOf(item.id), body: JSON.stringify(item) });
  return {
    async get<Kind extends CatalogKind>(kind: Kind, id: string): Promise<CatalogItem<Kind> | undefined> {
      const row = await all(kind).select('body').where('id', '=', keyOf(id)).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    /** Lists the items in the order of their ids. */
    async list<Kind extends CatalogKind>(kind: Kind, { limit = Number.MAX_SAFE_INTEGER, offset = 0 } = {}) {
      const rows = await all(kind).select('body').orderBy('id').limit(limit).offset(offset).execute();
      const { total } = await all(kind).select(database.fn.countAll().as('total')).executeTakeFirstOrThrow();
      return { items: rows.map(({ body }): CatalogItem<Kind> => JSON.parse(body)), total: Number(total) };
    },

    /** Returns false if the id is taken. */
    async add(kind: CatalogKind, item: { id: string }): Promise<boolean> {
      const query = insert(kind, item).onConflict((conflict) => conflict.doNothing());
      return Number((await query.executeTakeFirst()).numInsertedOrUpdatedRows) > 0;
    },

    async put(kind: CatalogKind, item: { id: string }): Promise<void> {
      await insert(kind, item)
        .onConflict((conflict) =>
          conflict.columns(['kind', 'id']).doUpdateSet({ body: JSON.stringify(item) }),
        )
        .execute();
    },

    async delete(kind: CatalogKind, id: string): Promise<void> {
      await database.deleteFrom('catalog').where('kind', '=', kind).where('id', '=', keyOf(id)).execute();
    },
  };
}
export type Catalog = ReturnType<typeof catalogOf>;
