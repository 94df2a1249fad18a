import type { Environment } from '../util/files/index.ts';
import { importOptional } from '../util/index.ts';
import { secretFrom } from './secrets.ts';
import type { Store } from './store.ts';

/** Opens PostgreSQL if `MANTLET_DATABASE_URL` is set, or else SQLite in the state folder. Outages go to `log`. */
export async function openStore(
  home: string,
  environment: Environment = {},
  log: (message: string) => void = () => {},
): Promise<Store> {
  const url = environment.MANTLET_DATABASE_URL?.trim();
  if (!url) return (await import('./sqlite/open-sqlite.ts')).openSqlite(home);
  const { openPostgres } = await importOptional('pg', () => import('./postgres/open-postgres.ts'));
  return openPostgres(url, secretFrom(environment, 'MANTLET_SECRET', 32), log);
}
