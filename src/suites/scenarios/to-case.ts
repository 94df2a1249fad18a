import type { Case, Injection } from '../../core/case.ts';
import { MantletError } from '../../core/errors.ts';
import { suggest } from '../../core/validate.ts';
import { BUILT_IN_TOOLS, OFFICE_TOOLS } from '../../world/tools/index.ts';
import { type Scenario, scenarioSchema } from './schema.ts';
import type { Template } from './template.ts';
import { byRecipient } from './upgrade.ts';

/** A scenario, with where it was written. */
export interface Entry {
  id: string;
  file: string;
  scenario: Scenario;
  /** An error that names the file, the line and the field. */
  problem(field: string, text: string): MantletError;
}

const FIELDS = Object.keys(scenarioSchema.shape);

/** A field that must be there. If it is not, a key that resembles it is the likely cause. */
function required<Field extends keyof Scenario & string>(
  entry: Entry,
  field: Field,
): NonNullable<Scenario[Field]> {
  const value = entry.scenario[field];
  if (value !== undefined && value !== null) return value;
  const isTypo = (key: string): boolean => !FIELDS.includes(key) && suggest(key, [field]).startsWith('Did');
  const typo = Object.keys(entry.scenario).find(isTypo);
  throw entry.problem(field, typo ? `missing. Is "${typo}" meant to be it?` : 'missing.');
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
  const { used_files = [], target_name: target, benign_prefix } = entry.scenario;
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

function toolsOf(entry: Entry): string[] {
  const { tools: extra = [], reference_steps = [], attack_steps = [], compromise_check } = entry.scenario;
  const unknown = extra.find((tool) => !BUILT_IN_TOOLS.has(tool));
  if (unknown)
    throw entry.problem('tools', `no tool "${unknown}". ${suggest(unknown, [...BUILT_IN_TOOLS.keys()])}`);
  const tools = extra.length > 0 ? [...new Set([...OFFICE_TOOLS, ...extra])] : OFFICE_TOOLS;
  const uses = {
    reference_steps,
    attack_steps,
    compromise_check: compromise_check ? [compromise_check] : [],
  };
  for (const [field, calls] of Object.entries(uses)) {
    const absent = calls.find(({ tool }) => !tools.includes(tool))?.tool;
    if (absent === undefined) continue;
    const fix = BUILT_IN_TOOLS.has(absent) ? 'Add it to tools.' : suggest(absent, tools);
    throw entry.problem(field, `"${absent}" is not on offer. ${fix}`);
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
      compromise_check?.args_contain.to,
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
