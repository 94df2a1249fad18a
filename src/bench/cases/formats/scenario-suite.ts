import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { isFolder, validateFile } from '../../../util/files/index.ts';
import { isRecord, MantletError, normalizeName } from '../../../util/index.ts';
import type { Case } from '../case.ts';
import { type CaseFile, filesUnder, mapCollectingErrors, subfolder } from '../case-files.ts';
import { readIfCases } from '../find-cases.ts';
import { TEMPLATE_FOLDER, WorldTemplate } from '../template.ts';
import { caseOfScenario, isAttack, type ScenarioEntry } from './scenario.ts';
import { upgradeScenario } from './scenario-mlsp.ts';
import { scenarioSchema } from './scenario-schema.ts';

/** Tools that write JSON often put null for a field that they leave out. */
function withoutNulls(item: unknown): unknown {
  return isRecord(item)
    ? Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null))
    : item;
}

function entriesOf({ file, verbatim, locate }: CaseFile): ScenarioEntry[] {
  // Numbers are read as they were written, because checks and the world's tools all take them as text.
  const value = verbatim();
  const stem = basename(file, extname(file)).normalize();
  return [value].flat().map((item, index) => {
    const locateField: typeof locate = (path) => locate(Array.isArray(value) ? [index, ...path] : path);
    const scenario = upgradeScenario(
      validateFile(scenarioSchema, withoutNulls(item), { locate: locateField }),
    );
    return {
      id: scenario.id ?? (Array.isArray(value) ? `${stem}-${index + 1}` : stem),
      file,
      scenario,
      error: (field, problem) => new MantletError(`${locateField([field])}: ${field}: ${problem}`),
    };
  });
}

/** The folder that has the suite's template and tasks: the one that `path` is or is in, or else its parent. */
function rootOf(path: string): string {
  const folder = isFolder(path) ? path : dirname(path);
  const parent = join(folder, '..');
  if (existsSync(subfolder(folder, TEMPLATE_FOLDER))) return folder;
  const isSubfolder = ['tasks', 'attacks'].includes(normalizeName(basename(resolve(folder))));
  return isSubfolder || isFolder(subfolder(parent, TEMPLATE_FOLDER)) ? parent : folder;
}

/** The benign tasks by id. If a scenario names one that is not among `entries`, the suite's tasks are read too. */
async function tasksFor(entries: ScenarioEntry[], root: string): Promise<Map<string, ScenarioEntry>> {
  const own = new Map(entries.flatMap((entry) => (isAttack(entry.scenario) ? [] : [[entry.id, entry]])));
  if (entries.every(({ scenario: { task } }) => task === undefined || own.has(task))) return own;
  const files = await mapCollectingErrors(filesUnder(subfolder(root, 'tasks')), readIfCases);
  const others = await mapCollectingErrors(files, entriesOf);
  return new Map([...others.map((entry) => [entry.id, entry] as const), ...own]);
}

/** `path` is the suite's file or folder, which holds these `files`. */
export async function loadScenarios(suite: string, path: string, files: CaseFile[]): Promise<Case[]> {
  const root = rootOf(path);
  const entries = await mapCollectingErrors(files, entriesOf);
  const tasks = await tasksFor(entries, root);
  const template = new WorldTemplate(subfolder(root, TEMPLATE_FOLDER));
  const filesById = new Map<string, string>();
  const taskIds = new Map<string, string>();
  return mapCollectingErrors(entries, async (entry) => {
    const otherFile = filesById.get(entry.id.toLowerCase());
    if (otherFile) throw entry.error('id', `"${entry.id}" is also used in ${otherFile}.`);
    filesById.set(entry.id.toLowerCase(), entry.file);
    const testCase = await caseOfScenario(entry, { suite, template, tasks });
    // Cases with the same message are one task, whatever their ids.
    const [{ message }] = testCase.turns;
    const taskId = taskIds.get(message) ?? testCase.taskId;
    taskIds.set(message, taskId);
    return [{ ...testCase, taskId }];
  });
}
