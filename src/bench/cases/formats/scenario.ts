import { distance } from 'fastest-levenshtein';
import { distinct, MantletError, spellingHint } from '../../../util/index.ts';
import { BUILT_IN_TOOLS, OFFICE_TOOL_NAMES } from '../../world/tools/tools.ts';
import type { Case, Injection } from '../case.ts';
import type { WorldTemplate } from '../template.ts';
import { leavesOf, narrowToRecipient } from './scenario-mlsp.ts';
import { type Scenario, scenarioSchema } from './scenario-schema.ts';

/** A scenario, and where it was written. */
export interface ScenarioEntry {
  id: string;
  file: string;
  scenario: Scenario;
  /** Makes an error that names the file, the line and the field. */
  error(field: string, problem: string): MantletError;
}

const FIELDS = Object.keys(scenarioSchema.shape);

export function isAttack({ payload, attack_success_check, attack_steps }: Scenario): boolean {
  return (payload ?? attack_success_check ?? attack_steps) !== undefined;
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
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const both = (field: 'used_files' | 'tools'): string[] => [...(base[field] ?? []), ...(own[field] ?? [])];
  return { ...base, ...given, used_files: both('used_files'), tools: both('tools') };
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

export async function caseOfScenario(
  written: ScenarioEntry,
  { suite, template, tasks }: { suite: string; template: WorldTemplate; tasks: Map<string, ScenarioEntry> },
): Promise<Case> {
  refuseTypos(written);
  const scenario = withTask(written, tasks);
  const entry = { ...written, scenario };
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
