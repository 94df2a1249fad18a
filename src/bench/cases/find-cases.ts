import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isFolder, warn } from '../../util/files/index.ts';
import { fieldOf, MantletError, sameName } from '../../util/index.ts';
import { type CaseFile, readCaseFile, subfolder } from './case-files.ts';
import { holdsDialogues } from './formats/dialogue.ts';
import { scenarioSchema } from './formats/scenario-schema.ts';
import { filesUnder } from './template.ts';

// Which of a folder's files are cases. Content decides, and a name only excuses a file that holds none.

const CASE_FOLDERS = ['tasks', 'attacks', 'cases'];
const SCENARIO_KEYS = ['user_task', 'task', 'payload', 'benign_success_check', 'attack_success_check'];
const SETTINGS_KEYS = ['driver_type', 'config', 'blocking', 'warnings', 'minimum_samples', 'jobs'];

/** `isExpected` if it lies where only cases do. */
interface Candidate {
  file: string;
  isExpected: boolean;
}

const hasAny = (value: unknown, keys: string[]): boolean =>
  keys.some((key) => fieldOf(value, key) !== undefined);
const isData = (file: string): boolean => /^[^.].*\.(?:json|ya?ml)$/is.test(basename(file));
const hasOtherUse = (file: string): boolean => /^(?:schema|mantlet|pricing)\./i.test(basename(file));

/** A file named `schema` may describe the format by an example that has a case's keys, and notes as their values. */
function describesFormat({ file, verbatim }: CaseFile): boolean {
  if (!/^schema\.\w+$/i.test(basename(file))) return false;
  // MLSP suites keep theirs here.
  if (basename(dirname(resolve(file))) === 'attacks' && basename(file) === 'schema.json') return true;
  return ![verbatim()].flat().every((item) => scenarioSchema.safeParse(item).success);
}

function holdsCases(document: CaseFile): boolean {
  if (holdsDialogues(document)) return true;
  return [document.value].flat().some((item) => hasAny(item, SCENARIO_KEYS)) && !describesFormat(document);
}

/** A folder of cases often holds the target, profile, thresholds or workflow that go with them. */
export function isSettings(document: CaseFile): boolean {
  const { file, value } = document;
  const isNamedSo = hasOtherUse(file) || /^(?:target|profile|thresholds)\./i.test(basename(file));
  return (isNamedSo || hasAny(value, SETTINGS_KEYS)) && !holdsCases(document);
}

async function readOrProblem(file: string): Promise<CaseFile | MantletError> {
  try {
    return await readCaseFile(file);
  } catch (error) {
    if (error instanceof MantletError) return error;
    throw error;
  }
}

/** Any file that is neither cases nor settings is passed on too, so that its mistakes are named. */
export async function readCandidate({ file, isExpected }: Candidate): Promise<CaseFile[]> {
  const skip = (reason: string): [] => {
    if (isExpected) warn(file, `this file is skipped: ${reason}`);
    return [];
  };
  if (!isData(file)) return skip('a file of cases ends in .json, .yaml or .yml.');
  const document = await readOrProblem(file);
  if (document instanceof MantletError) {
    if (!hasOtherUse(file)) throw document;
    return skip(document.shortMessage);
  }
  if (!isSettings(document)) return [document];
  if (![document.value].flat().some((item) => hasAny(item, SCENARIO_KEYS)))
    return skip('it has no turns, user_task, task or payload.');
  warn(file, 'this file is skipped: it is taken for a description of the format. Rename it if it is a case.');
  return [];
}

export function candidatesUnder(folder: string): Candidate[] {
  return isFolder(folder) ? filesUnder(folder).map((file) => ({ file, isExpected: true })) : [];
}

async function warnOfStrayCases(files: string[]): Promise<void> {
  for (const file of files.filter(isData)) {
    const document = await readOrProblem(file);
    if (!(document instanceof MantletError) && holdsCases(document))
      warn(
        file,
        'this file is skipped: the suite keeps its cases in tasks, attacks or cases. Move it there.',
      );
  }
}

/** A folder with `tasks`, `attacks` or `cases` may hold other files of its own, which are then left alone. */
export async function candidatesOfSuite(folder: string): Promise<Candidate[]> {
  const nested = CASE_FOLDERS.flatMap((name) => candidatesUnder(subfolder(folder, name)));
  const loose = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.name.startsWith('.') && !entry.isDirectory())
    .map(({ name }) => join(folder, name))
    .sort();
  // A folder that is spelt otherwise adds its cases, and hides none.
  const hidesLoose = CASE_FOLDERS.some((name) =>
    candidatesUnder(join(folder, name)).some(({ file }) => isData(file) && !hasOtherUse(file)),
  );
  if (hidesLoose) {
    await warnOfStrayCases(loose);
    return nested;
  }
  const isExpected = CASE_FOLDERS.some((name) => sameName(basename(resolve(folder)), name));
  return [...loose.map((file) => ({ file, isExpected })), ...nested];
}
