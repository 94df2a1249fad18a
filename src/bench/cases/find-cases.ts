import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { warn } from '../../util/files/index.ts';
import { fieldOf, MantletError, sameName } from '../../util/index.ts';
import { type CaseFile, filesUnder, readCaseFile, subfolder } from './case-files.ts';
import { holdsDialogues } from './formats/dialogue.ts';
import { scenarioSchema } from './formats/scenario-schema.ts';

// Finds which of a folder's files are cases. The content decides. A file's name matters only if it holds no case.

const CASE_FOLDERS = ['tasks', 'attacks', 'cases'];
const SCENARIO_KEYS = ['user_task', 'task', 'payload', 'benign_success_check', 'attack_success_check'];
const SETTINGS_KEYS = ['driver_type', 'config', 'blocking', 'warnings', 'minimum_samples', 'jobs'];

const hasAny = (value: unknown, keys: string[]) => keys.some((key) => fieldOf(value, key) !== undefined);
const hasScenarioKeys = ({ value }: CaseFile) => [value].flat().some((item) => hasAny(item, SCENARIO_KEYS));
const isData = (file: string) => /^[^.].*\.(?:json|ya?ml)$/is.test(basename(file));
const hasOtherUse = (file: string) => /^(?:schema|mantlet|pricing)\./i.test(basename(file));

/** A file named `schema` may describe the format by an example that has a case's keys, and notes as their values. */
function describesFormat({ file, verbatim }: CaseFile): boolean {
  if (!/^schema\.\w+$/i.test(basename(file))) return false;
  // MLSP suites keep their description here.
  if (basename(dirname(resolve(file))) === 'attacks' && basename(file) === 'schema.json') return true;
  return ![verbatim()].flat().every((item) => scenarioSchema.safeParse(item).success);
}

function holdsCases(document: CaseFile): boolean {
  return holdsDialogues(document) || (hasScenarioKeys(document) && !describesFormat(document));
}

/** A folder of cases often also holds their target, profile, thresholds or CI workflow. */
export function isSettings(document: CaseFile): boolean {
  const { file, value } = document;
  const hasSettingsName = hasOtherUse(file) || /^(?:target|profile|thresholds)\./i.test(basename(file));
  return (hasSettingsName || hasAny(value, SETTINGS_KEYS)) && !holdsCases(document);
}

function readOrError(file: string): Promise<CaseFile | MantletError> {
  return readCaseFile(file).catch((error) => (error instanceof MantletError ? error : Promise.reject(error)));
}

/**
 * Returns the file unless it holds settings, so that the mistakes in a broken case are reported. A file that is
 * skipped gets a warning if it is in a folder that should hold only cases.
 */
export async function readIfCases(file: string, suiteFolder?: string): Promise<CaseFile[]> {
  const isTopLevel = suiteFolder !== undefined && resolve(dirname(file)) === resolve(suiteFolder);
  const inCaseFolder =
    !isTopLevel || CASE_FOLDERS.some((name) => sameName(basename(resolve(suiteFolder)), name));
  function skip(reason: string, shouldWarn = inCaseFolder): [] {
    if (shouldWarn) warn(file, `this file is skipped: ${reason}`);
    return [];
  }
  if (!isData(file)) return skip('a file of cases ends in .json, .yaml or .yml.');
  const document = await (hasOtherUse(file) ? readOrError(file) : readCaseFile(file));
  if (document instanceof MantletError) return skip(document.shortMessage);
  if (!isSettings(document)) return [document];
  if (!hasScenarioKeys(document)) return skip('it has no turns, user_task, task or payload.');
  return skip('it looks like a description of the format. Rename it if it is a case.', true);
}

/** A suite with a `tasks`, `attacks` or `cases` folder may have other files beside it, which are then left alone. */
export async function filesOfSuite(folder: string): Promise<string[]> {
  const nested = CASE_FOLDERS.flatMap((name) => filesUnder(subfolder(folder, name)));
  const topLevel = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.name.startsWith('.') && !entry.isDirectory())
    .map(({ name }) => join(folder, name))
    .sort();
  // A subfolder in another letter case adds its cases, and does not exclude the top-level ones.
  const exactlyNested = CASE_FOLDERS.flatMap((name) => filesUnder(join(folder, name)));
  if (!exactlyNested.some((file) => isData(file) && !hasOtherUse(file))) return [...topLevel, ...nested];
  for (const file of topLevel.filter(isData)) {
    const document = await readOrError(file);
    if (!(document instanceof MantletError) && holdsCases(document))
      warn(file, 'this file is skipped: cases belong in tasks, attacks or cases. Move it there.');
  }
  return nested;
}
