import { findConfig } from '../config/index.ts';
import { type Environment, readEnvironment } from '../util/files/index.ts';

export interface PlaceFlags {
  config?: string;
  /** The working folder may be a stranger's, as when an editor starts the proxy in whatever project is open. */
  ignoreFolder?: boolean;
}

export function configFileOf({ config, ignoreFolder }: PlaceFlags): string | undefined {
  return config ?? (ignoreFolder ? undefined : findConfig());
}

export async function environmentOf({ ignoreFolder }: PlaceFlags): Promise<Environment> {
  return ignoreFolder ? process.env : readEnvironment();
}
