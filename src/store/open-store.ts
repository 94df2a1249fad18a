import type { Environment } from '../util/files/index.ts';
import { importOptional } from '../util/index.ts';
import { secretFrom } from './secrets.ts';
import type { Store } from './store.ts';

/** PostgreSQL if `MANTLET_DATABASE_URL` is set, and otherwise SQLite in the state folder. `log` hears of outages. */
export async function openStore(
  home: string,
  environment: Environment = {},
  log: (message: string) => void = () => {},
): Promise<Store> {
  const url = environment.MANTLET_DATABASE_URL?.trim();
  if (!url) return (await import('./sqlite/open-sqlite.ts')).openSqlite(home);
  const { openPostgres } = await importOptional('pg', () => import('./postgres/open-postgres.ts'));
  return openPostgres(url, { key: secretFrom(environment, 'MANTLET_SECRET', 32), log });
}
