import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, warn } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';

export const CONFIG_FILE = 'mantlet.yaml';

/** The files of a folder that may be its config. */
export function listConfigFiles(folder = '.'): string[] {
  const names = listFolder(folder).filter((name) => /^mantlet\.ya?ml$/i.test(name));
  return names
    .sort()
    .map((name) => join(folder, name))
    .filter(existsSync);
}

/** A folder's config, as .yaml or .yml and in any letter case. */
export function findConfig(folder = '.'): string | undefined {
  const names = listConfigFiles(folder);
  const usual = join(folder, CONFIG_FILE);
  // A file may be readable in a folder that cannot be listed.
  if (names.length === 0) return existsSync(usual) ? usual : undefined;
  if (names.length === 1) return names[0];
  if (!names.includes(usual)) {
    throw new MantletError(`${names.join(' and ')}: either could be this folder's policy.`, {
      hint: 'Keep one, or name it with --config.',
    });
  }
  for (const name of names.filter((other) => other !== usual))
    warn(name, `this file is not read, since ${CONFIG_FILE} is here too. Merge the two.`);
  return usual;
}
