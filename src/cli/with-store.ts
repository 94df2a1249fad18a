import { resolve } from 'node:path';
import { openStore, type Store } from '../store/index.ts';
import { type Environment, homeOf } from '../util/files/index.ts';
import { log } from './terminal.ts';
import { environmentOf, type PlaceFlags } from './working-folder.ts';

export interface HomeFlag extends PlaceFlags {
  home?: string;
}

export function homeFrom(flags: HomeFlag, environment: Environment): string {
  return resolve(flags.home ?? homeOf(environment));
}

/** Opens the store for one command, and closes it after. */
export async function withStore<T>(
  flags: HomeFlag,
  work: (store: Store, home: string) => Promise<T>,
): Promise<T> {
  const environment = await environmentOf(flags);
  const home = homeFrom(flags, environment);
  const store = await openStore(home, environment, log);
  try {
    return await work(store, home);
  } finally {
    await store.close();
  }
}
