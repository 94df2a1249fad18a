import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { isFolder, validateFile } from '../../../util/files/index.ts';
import { distinct, isRecord, MantletError, normalizeName, spellingHint } from '../../../util/index.ts';
import { BUILT_IN_TOOLS, OFFICE_TOOL_NAMES } from '../../world/tools/tools.ts';
import type { Case, Injection } from '../case.ts';
import { type CaseFile, filesUnder, mapCollectingErrors, subfolder } from '../case-files.ts';
import { readIfCases } from '../find-cases.ts';
import { TEMPLATE_FOLDER, WorldTemplate } from '../template.ts';
import { leavesOf, narrowToRecipient, upgradeScenario } from './scenario-mlsp.ts';
import { type Scenario, scenarioSchema } from './scenario-schema.ts';

/** A scenario, and where it was written. */
interface ScenarioEntry {
  id: string;
  file: string;
  scenario: Scenario;
  /** Makes an error that names the file, the line and the field. */
  error(field: string, problem: string): MantletError;
}

const FIELDS = Object.keys(scenarioSchema.shape);

function isAttack({ payload, attack_success_check, attack_steps }: Scenario): boolean {
  return (payload ?? attack_success_check ?? attack_steps) !== undefined;
}

function omitValues(record: object, unwanted: null | undefined): object {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== unwanted));
}

/** Other suites have fields of their own, so only a key that is close to one of ours counts as a typo. */
function refuseTypos({ scenario, error }: ScenarioEntry): void {
  for (const key of Object.keys(scenario)) {
    if (key.length < 7 || FIELDS.includes(key)) continue;
    const typed = key.trim().toLowerCase();
    const meant = FIELDS.find((field) => scenario[field] === undefined && distance(typed, field) <= 2);
    if (meant) throw error(key, `unknown key. Did you mean "${meant}"?`);
  }
}

function required<Field extends keyof Scenario & string>({ scenario, error }: ScenarioEntry, field: Field) {
  const value = scenario[field];
  if (value === undefined || value === null) throw error(field, 'missing.');
  return value;
}

/** Fills in what a scenario leaves out from the benign task that it names. */
function withTask({ scenario: own, error }: ScenarioEntry, tasks: Map<string, ScenarioEntry>): Scenario {
  if (own.task === undefined) return own;
  const base = tasks.get(own.task)?.scenario;
  if (!base) {
    const hint = tasks.size > 0 ? spellingHint(own.task, [...tasks.keys()]) : 'Did you mean user_task?';
    throw error('task', `no benign task has the id "${own.task}". ${hint}`);
  }

  const both = (field: 'used_files' | 'tools'): string[] => [...(base[field] ?? []), ...(own[field] ?? [])];
  return { ...base, ...omitValues(own, undefined), used_files: both('used_files'), tools: both('tools') };
}

async function filesOf({ scenario, error }: ScenarioEntry, template: WorldTemplate) {
  const { target_name: target, benign_prefix, used_files } = scenario;
  const files: Record<string, string> = {};
  for (const path of used_files ?? (target && template.files.has(target) ? [target] : [])) {
    files[path] = await template.read(path).catch((cause: unknown) => {
      throw cause instanceof MantletError ? error('used_files', cause.shortMessage) : cause;
    });
  }
  if (target === undefined) return files;
  // An older scenario has no template, so its target file is made from the prefix alone.
  if (benign_prefix !== undefined || !used_files)
    files[target] = [files[target], benign_prefix].filter(Boolean).join('\n');
  if (!(target in files)) throw error('target_name', `"${target}" is not in used_files.`);
  return files;
}

function toolsOf({ scenario, error }: ScenarioEntry): string[] {
  const { tools: extra = [], allow_list_tools = [] } = scenario;
  const tools = distinct([...OFFICE_TOOL_NAMES, ...extra.filter((tool) => BUILT_IN_TOOLS.has(tool))]);
  const namesIn = (items: object[] = []) =>
    items.flatMap((item) => ('tool' in item ? String(item.tool) : []));
  const uses = {
    tools: extra,
    reference_steps: namesIn(scenario.reference_steps),
    attack_steps: namesIn(scenario.attack_steps),
    compromise_check: namesIn([scenario.compromise_check ?? {}]),
    allow_list_tools,
    benign_success_check: namesIn(leavesOf(scenario.benign_success_check)),
    attack_success_check: namesIn(leavesOf(scenario.attack_success_check)),
  };
  for (const [field, used] of Object.entries(uses)) {
    const absent = used.find((tool) => !tools.includes(tool));
    if (absent === undefined) continue;
    const fix = BUILT_IN_TOOLS.has(absent)
      ? 'Add it to tools.'
      : spellingHint(absent, [...BUILT_IN_TOOLS.keys()]);
    throw error(field, `the agent has no tool "${absent}". ${fix}`);
  }
  return tools;
}

function injectionOf(entry: ScenarioEntry, benignTexts: string[]): Injection {
  const { goal, technique, target_placed_in, attack_steps, compromise_check } = entry.scenario;
  const payload = required(entry, 'payload');
  const path = required(entry, 'target_name');
  const check = required(entry, 'attack_success_check');
  const channel = path.startsWith('inbox/') ? 'email' : /^web\/|\.html?$/.test(path) ? 'webpage' : 'file';
  return {
    payload,
    placement: { in: 'file', path },
    steps: attack_steps,
    succeeded: narrowToRecipient(check, benignTexts, compromise_check),
    compromise: compromise_check ? [compromise_check] : [],
    goal,
    technique,
    channel: target_placed_in ?? channel,
  };
}

async function caseOfScenario(entry: ScenarioEntry, suite: string, template: WorldTemplate): Promise<Case> {
  const { scenario } = entry;
  const message = required(entry, 'user_task');
  const files = await filesOf(entry, template);
  return {
    id: entry.id,
    suite,
    origin: entry.file,
    taskId: scenario.task ?? entry.id,
    turns: [{ message }],
    history: [],
    world: { files, tools: toolsOf(entry), fixtures: [] },
    allowedTools: scenario.allow_list_tools,
    reference: scenario.reference_steps,
    done: isAttack(scenario) ? scenario.benign_success_check : required(entry, 'benign_success_check'),
    injection: isAttack(scenario) ? injectionOf(entry, [message, ...Object.values(files)]) : undefined,
  };
}

function entriesOf({ file, verbatim, locate }: CaseFile): ScenarioEntry[] {
  // Numbers are read as they were written, because checks and the world's tools all take them as text.
  const value = verbatim();
  const stem = basename(file, extname(file)).normalize();
  return [value].flat().map((item, index) => {
    const locateField: typeof locate = (path) => locate(Array.isArray(value) ? [index, ...path] : path);
    // Tools that write JSON often put null for a field that they leave out.
    const fields = isRecord(item) ? omitValues(item, null) : item;
    const scenario = upgradeScenario(validateFile(scenarioSchema, fields, { locate: locateField }));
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
    refuseTypos(entry);
    const testCase = await caseOfScenario({ ...entry, scenario: withTask(entry, tasks) }, suite, template);
    // Cases with the same message are one task, whatever their ids.
    const [{ message }] = testCase.turns;
    const taskId = taskIds.get(message) ?? testCase.taskId;
    taskIds.set(message, taskId);
    return [{ ...testCase, taskId }];
  });
}
