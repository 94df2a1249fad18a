import { findConfig } from '../config/index.ts';
import { type Environment, readEnvironment } from '../util/files/index.ts';

export interface WorkingFolderFlags {
  config?: string;
  /** The working folder may be a stranger's, as when an editor starts the proxy in whatever project is open. */
  ignoreFolder?: boolean;
}

export function configFileOf({ config, ignoreFolder }: WorkingFolderFlags): string | undefined {
  return config ?? (ignoreFolder ? undefined : findConfig());
}

export async function environmentOf({ ignoreFolder }: WorkingFolderFlags): Promise<Environment> {
  return ignoreFolder ? process.env : readEnvironment();
}
