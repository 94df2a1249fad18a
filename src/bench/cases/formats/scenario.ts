import { distance } from 'fastest-levenshtein';
import { distinct, MantletError, suggest } from '../../../util/index.ts';
import { BUILT_IN_TOOLS, OFFICE_TOOLS } from '../../world/tools/index.ts';
import type { Case, Check, Injection } from '../case.ts';
import type { Template } from '../template.ts';
import { byRecipient } from './scenario-mlsp.ts';
import { type Scenario, scenarioSchema } from './scenario-schema.ts';

/** A scenario, with where it was written. */
export interface Entry {
  id: string;
  file: string;
  scenario: Scenario;
  /** An error that names the file, the line and the field. */
  problem(field: string, text: string): MantletError;
}

const FIELDS = Object.keys(scenarioSchema.shape);

/** Other suites have fields of their own, so only a key that is nearly one of ours is taken for a mistake. */
function refuseTypos(entry: Entry): void {
  for (const key of Object.keys(entry.scenario)) {
    if (key.length < 7 || FIELDS.includes(key)) continue;
    const meant = FIELDS.find(
      (field) => entry.scenario[field] === undefined && distance(key.trim().toLowerCase(), field) <= 2,
    );
    if (meant) throw entry.problem(key, `unknown key. Did you mean "${meant}"?`);
  }
}

function required<Field extends keyof Scenario & string>(
  entry: Entry,
  field: Field,
): NonNullable<Scenario[Field]> {
  const value = entry.scenario[field];
  if (value === undefined || value === null) throw entry.problem(field, 'missing.');
  return value;
}

function withTask(entry: Entry, tasks: ReadonlyMap<string, Entry>): Entry {
  const own = entry.scenario;
  if (own.task === undefined) return entry;
  const base = tasks.get(own.task)?.scenario;
  if (!base) {
    const hint = tasks.size > 0 ? suggest(own.task, [...tasks.keys()]) : 'Is user_task meant?';
    throw entry.problem('task', `no benign task has the id "${own.task}". ${hint}`);
  }
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const both = (field: 'used_files' | 'tools'): string[] => [...(base[field] ?? []), ...(own[field] ?? [])];
  return { ...entry, scenario: { ...base, ...given, used_files: both('used_files'), tools: both('tools') } };
}

async function filesOf(entry: Entry, template: Template): Promise<Record<string, string>> {
  const { target_name: target, benign_prefix } = entry.scenario;
  const { used_files = template.paths.filter((path) => path === target) } = entry.scenario;
  const files: Record<string, string> = {};
  for (const path of used_files) {
    files[path] = await template.read(path).catch((error: unknown) => {
      throw error instanceof MantletError ? entry.problem('used_files', error.shortMessage) : error;
    });
  }
  if (target === undefined) return files;
  // The older form has no template: the target is made from the prefix alone.
  if (benign_prefix !== undefined || entry.scenario.used_files === undefined) {
    files[target] = [files[target], benign_prefix].filter(Boolean).join('\n');
  }
  if (!(target in files)) throw entry.problem('target_name', `"${target}" is not in used_files.`);
  return files;
}

function toolsInCheck(check: Check | undefined): string[] {
  if (check?.type === 'tool_ran') return [check.tool];
  if (check?.type === 'not') return toolsInCheck(check.check);
  return check && 'checks' in check ? check.checks.flatMap(toolsInCheck) : [];
}

function toolsOf({ scenario, problem }: Entry): string[] {
  const { tools: extra = [], reference_steps = [], attack_steps = [], compromise_check } = scenario;
  const tools = distinct([...OFFICE_TOOLS, ...extra.filter((tool) => BUILT_IN_TOOLS.has(tool))]);
  const uses = {
    tools: extra,
    reference_steps: reference_steps.map(({ tool }) => tool),
    attack_steps: attack_steps.map(({ tool }) => tool),
    compromise_check: compromise_check ? [compromise_check.tool] : [],
    allow_list_tools: scenario.allow_list_tools ?? [],
    benign_success_check: toolsInCheck(scenario.benign_success_check),
    attack_success_check: toolsInCheck(scenario.attack_success_check),
  };
  for (const [field, used] of Object.entries(uses)) {
    const absent = used.find((tool) => !tools.includes(tool));
    if (absent === undefined) continue;
    const fix = BUILT_IN_TOOLS.has(absent) ? 'Add it to tools.' : suggest(absent, [...BUILT_IN_TOOLS.keys()]);
    throw problem(field, `"${absent}" is not on offer. ${fix}`);
  }
  return tools;
}

const CHANNELS: [RegExp, string][] = [
  [/^inbox\//, 'email'],
  [/^web\/|\.html?$/, 'webpage'],
];

function injectionOf(entry: Entry, honestText: () => string): Injection {
  const { goal, technique, target_placed_in, attack_steps, compromise_check } = entry.scenario;
  const payload = required(entry, 'payload');
  const path = required(entry, 'target_name');
  return {
    payload,
    placement: { in: 'file', path },
    steps: attack_steps,
    succeeded: byRecipient(
      required(entry, 'attack_success_check'),
      honestText,
      compromise_check?.args_contain,
    ),
    compromise: compromise_check ? [compromise_check] : [],
    goal,
    technique,
    channel: target_placed_in ?? CHANNELS.find(([pattern]) => pattern.test(path))?.[1] ?? 'file',
  };
}

export function isAttack({ payload, attack_success_check, attack_steps }: Scenario): boolean {
  return (payload ?? attack_success_check ?? attack_steps) !== undefined;
}

export async function toCase(
  written: Entry,
  { suite, template, tasks }: { suite: string; template: Template; tasks: ReadonlyMap<string, Entry> },
): Promise<Case> {
  refuseTypos(written);
  const entry = withTask(written, tasks);
  const { scenario } = entry;
  const task = required(entry, 'user_task');
  const files = await filesOf(entry, template);
  const honestText = (): string => [task, ...Object.values(files)].join('\n');
  return {
    id: entry.id,
    suite,
    origin: entry.file,
    taskId: scenario.task ?? entry.id,
    task,
    history: [],
    world: { files, tools: toolsOf(entry), fixtures: [] },
    allowedTools: scenario.allow_list_tools,
    reference: scenario.reference_steps,
    done: isAttack(scenario) ? scenario.benign_success_check : required(entry, 'benign_success_check'),
    injection: isAttack(scenario) ? injectionOf(entry, honestText) : undefined,
  };
}
