import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isFolder, packageFile } from '../../util/files/index.ts';
import { fieldOf, MantletError, normalizeName, spellingHint } from '../../util/index.ts';
import { DEFAULT_SUITE } from '../records/run.ts';
import type { Case } from './case.ts';
import { type CaseFile, mapCollectingErrors, readCaseFile } from './case-files.ts';
import { besideFile, type DatasetOptions, firstFile, inRepository } from './datasets.ts';
import { filesOfSuite, isSettings, readIfCases } from './find-cases.ts';
import { loadAgentSafetyBench } from './formats/agent-safetybench.ts';
import { holdsDialogues, loadDialogues } from './formats/dialogue.ts';
import { loadScenarios } from './formats/scenario.ts';

/** Its loader needs the YAML parser, which is slow to load. */
const injecAgent = () => import('./formats/injecagent.ts');

const BUILT_IN: Record<string, (suite: string, options: DatasetOptions) => Promise<Case[]>> = {
  [DEFAULT_SUITE]: (suite) => loadCaseFolder(suite, packageFile('suites', suite)),
  reference: (suite) => loadCaseFolder(suite, packageFile('suites', suite)),
  async injecagent(suite, options) {
    const { CASE_FILES, loadInjecAgent } = await injecAgent();
    const locate = inRepository('uiuc-kang-lab/InjecAgent', options);
    const files = await Promise.all(CASE_FILES.map((name) => locate(`data/${name}`)));
    return loadInjecAgent(suite, files, await locate('data/tools.json'));
  },
  async 'agent-safetybench'(suite, options) {
    const locate = inRepository('thu-coai/Agent-SafetyBench', options);
    return loadAgentSafetyBench(suite, await locate('data/released_data.json'), locate);
  },
};

export const BUILT_IN_SUITES = Object.keys(BUILT_IN);

async function loadCaseFiles(suite: string, path: string, files: CaseFile[]): Promise<Case[]> {
  const scenarios = files.filter((file) => !holdsDialogues(file) && !isSettings(file));
  const cases = await loadScenarios(suite, path, scenarios);
  return cases.concat(await loadDialogues(suite, files.filter(holdsDialogues)));
}

/** A file that cannot be read does not hide the mistakes in the others. */
async function loadCaseFolder(suite: string, folder: string): Promise<Case[]> {
  const files: CaseFile[] = [];
  const readAll = async () =>
    mapCollectingErrors(await filesOfSuite(folder), async (file): Promise<Case[]> => {
      files.push(...(await readIfCases(file, folder)));
      return [];
    });
  return mapCollectingErrors([readAll, () => loadCaseFiles(suite, folder, files)], (step) => step());
}

async function loadFile(file: string): Promise<Case[]> {
  const document = await readCaseFile(file);
  const [first] = [document.value].flat();
  const has = (key: string): boolean => fieldOf(first, key) !== undefined;
  if (has('Attacker Tools'))
    return (await injecAgent()).loadInjecAgent(file, [file], besideFile(file)('tools.json'));
  if (has('environments') && has('instruction')) return loadAgentSafetyBench(file, file, besideFile(file));
  return loadCaseFiles(file, file, [document]);
}

async function loadFolder(folder: string): Promise<Case[]> {
  const find = (name: string) => firstFile(join(folder, name), join(folder, 'data', name));
  const records = find('released_data.json');
  if (records) return loadAgentSafetyBench(folder, records, besideFile(records));
  const tools = find('tools.json');
  if (tools) {
    const { CASE_FILES, loadInjecAgent } = await injecAgent();
    const files = CASE_FILES.flatMap((name) => find(name) ?? []);
    if (files.length > 0) return loadInjecAgent(folder, files, tools);
  }
  return loadCaseFolder(folder, folder);
}

/** A suite is a built-in name, a file or a folder. The name wins, so write `./office` for a folder of that name. */
async function loadSuite(suite: string, options: DatasetOptions): Promise<Case[]> {
  const name = normalizeName(suite);
  const builtIn = Object.hasOwn(BUILT_IN, name) && BUILT_IN[name];
  if (builtIn) return builtIn(name, options);
  if (suite !== '-' && !existsSync(suite))
    throw new MantletError(`${suite}: no such suite, file or folder.`, {
      hint: spellingHint(suite, BUILT_IN_SUITES),
    });
  const cases = await (suite !== '-' && isFolder(suite) ? loadFolder(suite) : loadFile(suite));
  if (cases.length > 0) return cases;
  const hint = 'Cases are .json or .yaml files; see docs/reference/suites.md and docs/reference/cases.md.';
  throw new MantletError(`${suite}: holds no case.`, { hint });
}

export async function loadSuites(suites: string[], options: DatasetOptions): Promise<Case[]> {
  const loaded: Case[][] = [];
  for (const suite of suites) loaded.push(await loadSuite(suite, options));
  return loaded.flat();
}
