import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { isFolder, validateFile } from '../../../util/files/index.ts';
import { isRecord, MantletError, plainName } from '../../../util/index.ts';
import type { Case } from '../case.ts';
import { type CaseFile, collect, subfolder } from '../case-files.ts';
import { candidatesUnder, readCandidate } from '../find-cases.ts';
import { openTemplate } from '../template.ts';
import { type Entry, isAttack, toCase } from './scenario.ts';
import { upgrade } from './scenario-mlsp.ts';
import { scenarioSchema } from './scenario-schema.ts';

export const TEMPLATE_FOLDER = 'sandbox_template';

function entriesOf({ file, verbatim, locate }: CaseFile): Entry[] {
  // Checks and the world's tools all take a number as text.
  const value = verbatim();
  const isList = Array.isArray(value);
  return [value].flat().map((item, index) => {
    const at = isList ? [index] : [];
    // Tools that write JSON often put null where they mean nothing.
    const given = isRecord(item)
      ? Object.fromEntries(Object.entries(item).filter(([, each]) => each !== null))
      : item;
    const scenario = upgrade(
      validateFile(scenarioSchema, given, { locate: (path) => locate([...at, ...path]) }),
    );
    const stem = basename(file, extname(file)).normalize();
    return {
      id: scenario.id ?? (isList ? `${stem}-${index + 1}` : stem),
      file,
      scenario,
      problem: (field, text) => new MantletError(`${locate([...at, field])}: ${field}: ${text}`),
    };
  });
}

async function entriesIn(files: CaseFile[]): Promise<Entry[]> {
  return (await collect(files, async (file) => entriesOf(file))).flat();
}

/** Cases written word for word alike are one task, whatever their ids. */
function shareTaskIds(cases: Case[]): void {
  const ids = new Map<string, string>();
  for (const each of cases) {
    each.taskId = ids.get(each.task) ?? each.taskId;
    ids.set(each.task, each.taskId);
  }
}

/** `path` is the suite's file or folder, which holds these `files`. */
export async function loadScenarios(suite: string, path: string, files: CaseFile[]): Promise<Case[]> {
  const folder = isFolder(path) ? path : dirname(path);
  const isSubfolder = ['tasks', 'attacks'].includes(plainName(basename(resolve(folder))));
  const isRoot =
    existsSync(subfolder(folder, TEMPLATE_FOLDER)) ||
    !(isSubfolder || isFolder(subfolder(join(folder, '..'), TEMPLATE_FOLDER)));
  const root = isRoot ? folder : join(folder, '..');

  const entries = await entriesIn(files);
  const own = entries.filter(({ scenario }) => !isAttack(scenario));
  const ids = new Set(own.map(({ id }) => id));
  const needsMore = entries.some(({ scenario: { task } }) => task !== undefined && !ids.has(task));
  const beside = needsMore
    ? await entriesIn((await collect(candidatesUnder(subfolder(root, 'tasks')), readCandidate)).flat())
    : [];
  const tasks = new Map([...beside, ...own].map((entry) => [entry.id, entry]));

  const template = openTemplate(subfolder(root, TEMPLATE_FOLDER));
  const seen = new Map<string, Entry>();
  const cases = await collect(entries, (entry) => {
    const twin = seen.get(entry.id.toLowerCase());
    if (twin) throw entry.problem('id', `"${entry.id}" is also used in ${twin.file}.`);
    seen.set(entry.id.toLowerCase(), entry);
    return toCase(entry, { suite, template, tasks });
  });
  shareTaskIds(cases);
  return cases;
}
