import type { z } from 'zod';
import { loadConfig } from '../../config/config.ts';
import type { Guard } from '../../guard/create-guard.ts';
import type { Desk } from '../../sessions/desk.ts';
import { openDesk } from '../../sessions/open-desk.ts';
import type { Retention } from '../../sessions/records.ts';
import { secretFile, secretFrom } from '../../store/secrets.ts';
import type { Store } from '../../store/store.ts';
import type { Environment } from '../../util/files/environment.ts';
import { flagOf, given } from '../flags.ts';
import { log } from '../terminal.ts';
import type { PlaceFlags } from '../working-folder.ts';
import { configFileOf } from '../working-folder.ts';

/** Flags come first, then the environment and `.env`, then the section of the config file. */
export async function readSection<Schema extends z.ZodObject>(
  section: 'serve' | 'mcp',
  schema: Schema,
  flags: PlaceFlags,
  environment: Environment,
): Promise<z.output<Schema>> {
  const file = configFileOf(flags);
  const settings: Record<string, unknown> = {
    ...(file === undefined ? {} : (await loadConfig(file))[section]),
  };
  for (const [key, each] of Object.entries(schema.shape)) {
    const variable = `MANTLET${flagOf(key).slice(1).replaceAll('-', '_').toUpperCase()}`;
    const flag = (flags as Record<string, unknown>)[key];
    const value = flag ?? (environment[variable] || undefined);
    if (value !== undefined)
      settings[key] = given<unknown>(flag === undefined ? variable : flagOf(key), each, value);
  }
  return settings as z.output<Schema>;
}

interface StorePlace {
  store: Store;
  home: string;
  environment: Environment;
}

export function keyOf({ store, home, environment }: StorePlace): string {
  return store.cluster?.key ?? secretFrom(environment, 'MANTLET_SECRET', 32) ?? secretFile(home, 'key');
}

export function deskFor(guard: Guard, place: StorePlace, retention: Retention | undefined): Promise<Desk> {
  return openDesk(
    { guard, store: place.store, key: keyOf(place), log: (message) => log(`mantlet: ${message}`) },
    retention,
  );
}
