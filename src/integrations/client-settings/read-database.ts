import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type Database from 'libsql';

/** Reads another program's SQLite database, and changes nothing. */
export async function readOthersDatabase<Result>(
  file: string,
  read: (database: Database.Database) => Result | Promise<Result>,
): Promise<Result> {
  const { default: Sqlite } = await import('libsql');
  // Without `immutable`, even a reader creates files beside the database. If it has a log, they exist already.
  const isInUse = Boolean(statSync(`${file}-wal`, { throwIfNoEntry: false })?.size);
  const database = new Sqlite(`${pathToFileURL(file)}?${isInUse ? 'mode=ro' : 'immutable=1'}`);
  try {
    return await read(database);
  } finally {
    database.close();
  }
}
