import { existsSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { readText } from './read-file.ts';

/** The process's variables, over those of `.env` in the working folder. */
export async function readEnvironment(): Promise<Record<string, string | undefined>> {
  // A Python virtual environment is often a folder of that name.
  const hasFile = existsSync('.env') && !existsSync('.env/.');
  return { ...(hasFile ? parseEnv(await readText('.env', { megabytes: 1 })) : {}), ...process.env };
}
