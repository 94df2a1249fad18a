import { resolve } from 'node:path';
import type { z } from 'zod';
import { Desk } from '../adapters/live/desk.ts';
import { loadConfig } from '../adapters/node/config.ts';
import { MantletError } from '../core/errors.ts';
import { validate } from '../core/validate.ts';
import type { Guard } from '../guard/create-guard.ts';
import type { Environment } from '../models/providers.ts';
import { secretFile } from '../store/secret-file.ts';
import { openStore } from '../store/sqlite.ts';
import type { Store } from '../store/store.ts';
import { configFileOf, environmentOf, type PlaceFlags } from './guard-from-flags.ts';
import { log } from './render/terminal.ts';
import { flagOf, homeOf } from './settings.ts';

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
  const home = homeFrom(flags, await environmentOf(flags));
  const store = await openStore(home);
  try {
    return await work(store, home);
  } finally {
    await store.close();
  }
}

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
      settings[key] = validate<unknown>(each, value, {
        locate: () => (flag === undefined ? variable : flagOf(key)),
      });
  }
  return settings as z.output<Schema>;
}

export function secretFrom(environment: Environment, variable: string, shortest: number): string | undefined {
  const secret = environment[variable] || undefined;
  if (secret === undefined || secret.length >= shortest) return secret;
  throw new MantletError(`${variable} has fewer than ${shortest} characters.`, {
    hint: 'Make one with: openssl rand -hex 32',
  });
}

export function openDesk(guard: Guard, store: Store, home: string, environment: Environment): Desk {
  const key = secretFrom(environment, 'MANTLET_SECRET', 32) ?? secretFile(home, 'key');
  return new Desk({ guard, store, key, log: (message) => log(`mantlet: ${message}`) });
}
