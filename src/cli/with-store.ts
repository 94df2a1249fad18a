import { resolve } from 'node:path';
import { openStore, type Store } from '../store/index.ts';
import { type Environment, stateFolderOf } from '../util/files/index.ts';
import { log } from './terminal.ts';
import { environmentOf, type WorkingFolderFlags } from './working-folder.ts';

export interface HomeFlag extends WorkingFolderFlags {
  home?: string;
}

export function stateFolderFrom(flags: HomeFlag, environment: Environment): string {
  return resolve(flags.home ?? stateFolderOf(environment));
}

/** Opens the store for one command, and closes it after. */
export async function withStore<T>(
  flags: HomeFlag,
  work: (store: Store, home: string) => Promise<T>,
): Promise<T> {
  const environment = await environmentOf(flags);
  const home = stateFolderFrom(flags, environment);
  const store = await openStore(home, environment, log);
  try {
    return await work(store, home);
  } finally {
    await store.close();
  }
}
