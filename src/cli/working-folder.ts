import { existsSync } from 'node:fs';
import { CONFIG_FILE } from '../adapters/node/config.ts';
import { type Environment, readEnvironment } from '../input/environment.ts';

export interface PlaceFlags {
  config?: string;
  /** The working folder may be a stranger's, as when an editor starts the proxy in whatever project is open. */
  ignoreFolder?: boolean;
}

export function configFileOf({ config, ignoreFolder }: PlaceFlags): string | undefined {
  return config ?? (!ignoreFolder && existsSync(CONFIG_FILE) ? CONFIG_FILE : undefined);
}

export async function environmentOf({ ignoreFolder }: PlaceFlags): Promise<Environment> {
  return ignoreFolder ? process.env : readEnvironment();
}
