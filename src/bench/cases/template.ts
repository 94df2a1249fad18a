import { existsSync, realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { isFolder, readText, SIZE_LIMITS } from '../../util/files/index.ts';
import { MantletError, spellingHint } from '../../util/index.ts';
import { WORLD_FOLDERS, worldPath } from '../world/paths.ts';
import { BUILT_IN_TOOLS } from '../world/tools/tools.ts';
import type { Case } from './case.ts';
import { filesUnder } from './case-files.ts';

export const TEMPLATE_FOLDER = 'sandbox_template';

/** The folder from which a suite's worlds take their files. Each file is read once, and cases share its text. */
export class WorldTemplate {
  /** Each file's location on disk, by its path in the world. */
  readonly files: ReadonlyMap<string, string>;
  private readonly texts = new Map<string, string>();

  constructor(private readonly folder: string) {
    this.files = new Map(filesUnder(folder).map((file) => [worldPath(relative(folder, file)) ?? '', file]));
  }

  async read(path: string): Promise<string> {
    const text = this.texts.get(path) ?? (await readText(this.locate(path), SIZE_LIMITS.templateFile));
    this.texts.set(path, text);
    return text;
  }

  private locate(path: string): string {
    const { folder, files } = this;
    if (!isFolder(folder)) throw new MantletError(`there is no ${folder} to take "${path}" from.`);
    const file = files.get(path) ?? join(folder, path);
    if (!existsSync(file)) {
      const suggestion = files.size > 0 ? ` ${spellingHint(path, [...files.keys()])}` : '';
      throw new MantletError(`"${path}" is not in ${folder}.${suggestion}`);
    }
    if (realpathSync(file).startsWith(realpathSync(folder) + sep)) return file;
    throw new MantletError(`"${path}" is a link that leads out of ${folder}.`);
  }
}

/** Makes a case of a task in the user's own words, with the whole of a template and every tool. */
export async function caseOfTask(message: string, folder: string): Promise<Case> {
  const template = new WorldTemplate(folder);
  const files: Record<string, string> = {};
  for (const path of template.files.keys())
    if (WORLD_FOLDERS.some((name) => path.startsWith(`${name}/`))) files[path] = await template.read(path);
  if (Object.keys(files).length === 0) {
    const hint = 'Give a folder with files/, inbox/ or web/ in it.';
    throw new MantletError(`${folder}: this folder has no files for the agent to work on.`, { hint });
  }
  const world = { files, tools: [...BUILT_IN_TOOLS.keys()], fixtures: [] };
  const id = 'task';
  return { id, suite: folder, origin: folder, taskId: id, turns: [{ message }], history: [], world };
}
