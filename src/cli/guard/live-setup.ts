import type { z } from 'zod';
import { loadConfig } from '../../config/index.ts';
import type { Guard } from '../../guard/index.ts';
import { openSessionService, type Retention, type SessionService } from '../../sessions/index.ts';
import { type Store, secretFile, secretFrom } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { flagOf, given } from '../flags.ts';
import { log } from '../terminal.ts';
import { configFileOf, type PlaceFlags } from '../working-folder.ts';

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

export function deskFor(
  guard: Guard,
  place: StorePlace,
  retention: Retention | undefined,
): Promise<SessionService> {
  return openSessionService(
    { guard, store: place.store, key: keyOf(place), log: (message) => log(`mantlet: ${message}`) },
    retention,
  );
}
