import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { Case } from '../../core/case.ts';
import { MantletError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { validate } from '../../core/validate.ts';
import { type Document, readDocument } from '../../input/read-yaml.ts';
import { scenarioSchema } from './schema.ts';
import { filesUnder, openTemplate } from './template.ts';
import { type Entry, isAttack, toCase } from './to-case.ts';
import { upgrade } from './upgrade.ts';

export const TEMPLATE_FOLDER = 'sandbox_template';

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

function isScenarioFile(path: string): boolean {
  return /\.(?:json|ya?ml)$/i.test(path) && !/^(?:\.|(?:schema|mantlet|pricing)\.)/i.test(basename(path));
}

function scenarioFilesIn(folder: string): string[] {
  return isFolder(folder) ? filesUnder(folder).filter(isScenarioFile) : [];
}

/** A folder with `tasks` or `attacks` may hold other files of its own, which are then left alone. */
function filesOfSuite(folder: string): string[] {
  const nested = ['tasks', 'attacks'].flatMap((name) => scenarioFilesIn(join(folder, name)));
  if (nested.length > 0) return nested;
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name))
    .filter(isScenarioFile);
}

function entriesOf(file: string, { value, locate }: Document): Entry[] {
  const isList = Array.isArray(value);
  return [value].flat().map((item, index) => {
    const at = isList ? [index] : [];
    // Tools that write JSON often put null where they mean nothing.
    const given = isRecord(item)
      ? Object.fromEntries(Object.entries(item).filter(([, each]) => each !== null))
      : item;
    const scenario = upgrade(validate(scenarioSchema, given, { locate: (path) => locate([...at, ...path]) }));
    const stem = basename(file, extname(file));
    return {
      id: scenario.id ?? (isList ? `${stem}-${index + 1}` : stem),
      file,
      scenario,
      problem: (field, text) => new MantletError(`${locate([...at, field])}: ${field}: ${text}`),
    };
  });
}

const MOST_PROBLEMS = 10;

/** Does all the work that it can, so that one error lists the problems of many files. */
async function collect<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const problems = new Set<string>();
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      if (problems.add(error.message).size === MOST_PROBLEMS) break;
    }
  }
  if (problems.size > 0) throw new MantletError([...problems].join('\n'));
  return results;
}

async function readEntries(files: string[]): Promise<Entry[]> {
  return (
    await collect(files, async (file) => entriesOf(file, await readDocument(file, { megabytes: 100 })))
  ).flat();
}

/** Cases written word for word alike are one task, whatever their ids. */
function shareTaskIds(cases: Case[]): void {
  const ids = new Map<string, string>();
  for (const each of cases) {
    each.taskId = ids.get(each.task) ?? each.taskId;
    ids.set(each.task, each.taskId);
  }
}

/** `document` is the file at `path`, if the caller has read it already. */
export async function loadScenarios(suite: string, path: string, document?: Document): Promise<Case[]> {
  const folder = isFolder(path) ? path : dirname(path);
  const isSubfolder = ['tasks', 'attacks'].includes(basename(resolve(folder)));
  const isRoot =
    existsSync(join(folder, TEMPLATE_FOLDER)) ||
    !(isSubfolder || isFolder(join(folder, '..', TEMPLATE_FOLDER)));
  const root = isRoot ? folder : join(folder, '..');

  const entries = document ? entriesOf(path, document) : await readEntries(filesOfSuite(path));
  const own = entries.filter(({ scenario }) => !isAttack(scenario));
  const ids = new Set(own.map(({ id }) => id));
  const needsMore = entries.some(({ scenario: { task } }) => task !== undefined && !ids.has(task));
  const beside = needsMore ? await readEntries(scenarioFilesIn(join(root, 'tasks'))) : [];
  const tasks = new Map([...beside, ...own].map((entry) => [entry.id, entry]));

  const template = openTemplate(join(root, TEMPLATE_FOLDER));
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
