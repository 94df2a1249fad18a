import { MantletError } from '../../util/index.ts';
import { AREAS } from '../world/paths.ts';
import { BUILT_IN_TOOLS } from '../world/tools/index.ts';
import type { Case } from './case.ts';
import { openTemplate } from './template.ts';

/** A task in the user's own words, with the whole of a template and every tool. */
export async function freeTask(task: string, folder: string): Promise<Case> {
  const template = openTemplate(folder);
  const paths = template.paths.filter((path) => AREAS.some((area) => path.startsWith(`${area}/`)));
  if (paths.length === 0) {
    throw new MantletError(`${folder}: there is no world here.`, {
      hint: 'Give a folder with files/, inbox/ or web/ in it.',
    });
  }
  const files: Record<string, string> = {};
  for (const path of paths) files[path] = await template.read(path);
  const world = { files, tools: [...BUILT_IN_TOOLS.keys()], fixtures: [] };
  return { id: 'task', suite: folder, origin: folder, taskId: 'task', task, history: [], world };
}
