import { type Kysely, sql } from 'kysely';
import { MantletError } from '../../util/index.ts';

/** An SQL statement, or a function for a step that SQL alone cannot do. */
type MigrationStep = string | ((transaction: Kysely<unknown>) => Promise<void>);

/** The steps that lead to each format version. The first version starts from an empty database. */
export type Migrations = Record<number, MigrationStep[]>;

/** How an engine records a database's format version. */
export interface VersionRecord {
  /** Completes the hint "Upgrade Mantlet, or set …". */
  otherStore: string;
  /** Returns 0 for a database that Mantlet has not used. */
  read(database: Kysely<unknown>): Promise<number>;
  /** Runs first in the migration's transaction, where the engine must be told to keep other migrations out. */
  lock?(transaction: Kysely<unknown>, location: string): Promise<void>;
  write(transaction: Kysely<unknown>, version: number): Promise<void>;
}

export async function runSteps(database: Kysely<unknown>, steps: MigrationStep[]): Promise<void> {
  for (const step of steps)
    await (typeof step === 'string' ? sql.raw(step).execute(database) : step(database));
}

/**
 * Brings a database to the newest format in one transaction, so an interrupted migration changes nothing.
 * Several processes may call this at once.
 */
export async function migrate(
  database: Kysely<unknown>,
  location: string,
  record: VersionRecord,
  migrations: Migrations,
): Promise<void> {
  const versions = Object.keys(migrations).map(Number);
  const [oldest, newest] = [Math.min(...versions), Math.max(...versions)];

  async function pendingVersions(connection: Kysely<unknown>): Promise<number[]> {
    const current = await record.read(connection);
    if (current === 0 || current in migrations) return versions.filter((version) => version > current);
    const [readable, hint] =
      current > newest
        ? [`up to ${newest}`, `Upgrade Mantlet, or set ${record.otherStore}.`]
        : [`${oldest} and later`, `No release wrote that format. Set ${record.otherStore}.`];
    const message = `${location} has format version ${current}, and this Mantlet reads ${readable}.`;
    throw new MantletError(message, { hint });
  }

  if ((await pendingVersions(database)).length === 0) return;
  await database.transaction().execute(async (transaction) => {
    await record.lock?.(transaction, location);
    // Another process may have migrated the database while this one waited for the lock.
    for (const version of await pendingVersions(transaction))
      await runSteps(transaction, migrations[version] ?? []);
    await record.write(transaction, newest);
  });
}
