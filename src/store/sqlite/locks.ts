import { accessSync, constants, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { MantletError, messageOf } from '../../util/index.ts';
import { type Lock, LockIsTaken, type Locks } from '../store.ts';

export const isBusy = (error: unknown): boolean => /database is locked/.test(messageOf(error));

/** The operating system releases a file lock however the process ends, which a row in a table could not promise. */
export function fileLocks(home: string): Locks {
  const fileOf = (name: string): string => join(home, `${name}.lock`);

  function hold(name: string, ifTaken: string): () => void {
    accessSync(home, constants.W_OK);
    const lock = new Database(fileOf(name));
    try {
      lock.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    } catch (cause) {
      lock.close();
      throw isBusy(cause) ? new LockIsTaken(ifTaken) : cause;
    }
    return () => {
      rmSync(fileOf(name), { force: true });
      lock.close();
    };
  }

  return {
    async take(name, ifTaken): Promise<Lock> {
      const release = hold(name, ifTaken);
      return { signal: new AbortController().signal, release: async () => release() };
    },

    /** The file's existence is not enough, since a killed process leaves its file behind. */
    async isTaken(name) {
      if (!existsSync(fileOf(name))) return false;
      try {
        hold(name, '')();
        return false;
      } catch (error) {
        return error instanceof MantletError;
      }
    },
  };
}
