import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageFile } from '../../util/files/index.ts';
import { fieldOf, MantletError, plainName, suggest } from '../../util/index.ts';
import { DEFAULT_SUITE } from '../records/run.ts';
import type { Case } from './case.ts';
import { type CaseFile, collect, readCaseFile } from './case-files.ts';
import { type DownloadOptions, firstFile, fromRepository } from './datasets.ts';
import { candidatesOfSuite, isSettings, readCandidate } from './find-cases.ts';
import { loadAgentSafetyBench } from './formats/agent-safetybench.ts';
import { holdsDialogues, loadDialogues } from './formats/dialogue.ts';
import { loadScenarios } from './formats/scenario-suite.ts';

const injecAgent = () => import('./formats/injecagent.ts');

async function loadOwnFiles(suite: string, path: string, files: CaseFile[]): Promise<Case[]> {
  const scenarios = files.filter((file) => !holdsDialogues(file) && !isSettings(file));
  return [
    ...(await loadScenarios(suite, path, scenarios)),
    ...(await loadDialogues(suite, files.filter(holdsDialogues))),
  ];
}

/** A file that cannot be read does not hide the mistakes in the others. */
async function loadOwnFolder(suite: string, folder: string): Promise<Case[]> {
  const files: CaseFile[] = [];
  const steps = [
    async (): Promise<Case[]> => {
      await collect(await candidatesOfSuite(folder), async (each) =>
        files.push(...(await readCandidate(each))),
      );
      return [];
    },
    () => loadOwnFiles(suite, folder, files),
  ];
  return (await collect(steps, (step) => step())).flat();
}

const BUILT_IN: Record<string, (suite: string, options: DownloadOptions) => Promise<Case[]>> = {
  [DEFAULT_SUITE]: (suite) => loadOwnFolder(suite, packageFile('suites', DEFAULT_SUITE)),
  reference: (suite) => loadOwnFolder(suite, packageFile('suites', 'reference')),
  async injecagent(suite, options) {
    const { CASE_FILES, loadInjecAgent } = await injecAgent();
    const locate = fromRepository('uiuc-kang-lab/InjecAgent', options);
    const files = await Promise.all(CASE_FILES.map((name) => locate(`data/${name}`)));
    return loadInjecAgent(suite, files, await locate('data/tools.json'));
  },
  async 'agent-safetybench'(suite, options) {
    const locate = fromRepository('thu-coai/Agent-SafetyBench', options);
    return loadAgentSafetyBench(suite, await locate('data/released_data.json'), locate);
  },
};

export const BUILT_IN_SUITES = Object.keys(BUILT_IN);

/** A dataset's other files lie beside its cases, or one folder up as in its repository. */
function beside(file: string, path: string): string {
  const found = firstFile(join(dirname(file), path), join(dirname(file), '..', path));
  if (found) return found;
  throw new MantletError(`${file} needs ${path}, which is not beside it.`, {
    hint: 'Copy the whole dataset.',
  });
}

async function loadFile(file: string): Promise<Case[]> {
  const document = await readCaseFile(file);
  const [first] = [document.value].flat();
  const has = (key: string): boolean => fieldOf(first, key) !== undefined;
  if (has('Attacker Tools')) {
    return (await injecAgent()).loadInjecAgent(file, [file], beside(file, 'tools.json'));
  }
  if (has('environments') && has('instruction')) {
    return loadAgentSafetyBench(file, file, async (path) => beside(file, path));
  }
  return loadOwnFiles(file, file, [document]);
}

async function loadFolder(folder: string): Promise<Case[]> {
  const find = (name: string): string | undefined =>
    firstFile(join(folder, name), join(folder, 'data', name));
  const records = find('released_data.json');
  if (records) return loadAgentSafetyBench(folder, records, async (path) => beside(records, path));
  const tools = find('tools.json');
  if (tools) {
    const { CASE_FILES, loadInjecAgent } = await injecAgent();
    const files = CASE_FILES.flatMap((name) => find(name) ?? []);
    if (files.length > 0) return loadInjecAgent(folder, files, tools);
  }
  return loadOwnFolder(folder, folder);
}

/** A built-in name, a file or a folder. A built-in name wins, so write `./office` for a folder of that name. */
async function loadSuite(suite: string, options: DownloadOptions): Promise<Case[]> {
  const name = plainName(suite);
  const builtIn = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
  if (builtIn) return builtIn(name, options);
  if (suite !== '-' && !existsSync(suite)) {
    throw new MantletError(`${suite}: no such suite, file or folder.`, {
      hint: suggest(suite, Object.keys(BUILT_IN)),
    });
  }
  const cases = await (suite !== '-' && statSync(suite).isDirectory() ? loadFolder(suite) : loadFile(suite));
  if (cases.length > 0) return cases;
  throw new MantletError(`${suite}: holds no case.`, {
    hint: 'Cases are .json or .yaml files; see docs/reference/suites.md and docs/reference/cases.md.',
  });
}

export async function loadSuites(suites: string[], options: DownloadOptions): Promise<Case[]> {
  const loaded: Case[][] = [];
  for (const suite of suites) loaded.push(await loadSuite(suite, options));
  return loaded.flat();
}
