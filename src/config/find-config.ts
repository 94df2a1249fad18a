import { existsSync } from 'node:fs';
import { listFolder, warn } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';

export const CONFIG_FILE = 'mantlet.yaml';

/** The files of the working folder that may be its config. */
export function listConfigFiles(): string[] {
  return listFolder('.')
    .filter((name) => /^mantlet\.ya?ml$/i.test(name) && existsSync(name))
    .sort();
}

/** The working folder's config, as .yaml or .yml and in any letter case. */
export function findConfig(): string | undefined {
  const names = listConfigFiles();
  // A file may be readable in a folder that cannot be listed.
  if (names.length === 0) return existsSync(CONFIG_FILE) ? CONFIG_FILE : undefined;
  if (names.length === 1) return names[0];
  if (!names.includes(CONFIG_FILE)) {
    throw new MantletError(`${names.join(' and ')}: either could be this folder's policy.`, {
      hint: 'Keep one, or name it with --config.',
    });
  }
  for (const name of names.filter((other) => other !== CONFIG_FILE))
    warn(name, `this file is not read, since ${CONFIG_FILE} is here too. Merge the two.`);
  return CONFIG_FILE;
}
