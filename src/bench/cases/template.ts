import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { readText, SIZE_LIMITS } from '../../util/files/index.ts';
import { MantletError, suggest } from '../../util/index.ts';
import { worldPath } from '../world/paths.ts';

/** The folder from which worlds are made. Each file is read once, and its text is shared. */
export interface Template {
  /** Every file, by its path in the world. */
  paths: string[];
  read(path: string): Promise<string>;
}

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name),
    );
}

export function openTemplate(folder: string): Template {
  const exists = existsSync(join(folder, '.'));
  const files = new Map(
    (exists ? filesUnder(folder) : []).map((file) => [worldPath(relative(folder, file)) ?? '', file]),
  );
  const texts = new Map<string, string>();

  async function load(path: string): Promise<string> {
    if (!exists) throw new MantletError(`there is no ${folder} to take "${path}" from.`);
    const file = files.get(path) ?? join(folder, path);
    if (!existsSync(file)) {
      const near = files.size > 0 ? ` ${suggest(path, [...files.keys()])}` : '';
      throw new MantletError(`"${path}" is not in ${folder}.${near}`);
    }
    if (!realpathSync(file).startsWith(realpathSync(folder) + sep)) {
      throw new MantletError(`"${path}" is a link that leads out of ${folder}.`);
    }
    return readText(file, SIZE_LIMITS.templateFile);
  }

  return {
    paths: [...files.keys()],
    async read(path) {
      const text = texts.get(path) ?? (await load(path));
      texts.set(path, text);
      return text;
    },
  };
}
