import {
  type Case,
  caseOfTask,
  casesNamed,
  DEFAULT_SUITE,
  GUARD,
  loadSuites,
  ModelMonitor,
  makePlan,
  NO_ATTACK,
  OUTCOMES,
  OWN_ATTACK,
  openResources,
  type Plan,
  type PlannedTrial,
  plannedTrialsOf,
  runTrial,
  SCRIPTED,
  selectCases,
  TEMPLATE_FOLDER,
  type Trial,
} from '../../bench/index.ts';
import type { TraceEvent } from '../../sessions/index.ts';
import { type Environment, packageFile, readEnvironment } from '../../util/files/index.ts';
import { MantletError, normalizeName } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { downloadOptionsOf, readRunSettings, type SettingFlags } from '../settings.ts';
import { colors, PROGRAM, print, printJson, reportProblem, wrap } from '../terminal.ts';
import { renderEvent } from './render/trace.ts';

type AgentFlags = SettingFlags & { attack?: string; suite?: string; world?: string };

async function caseFor(task: string, cases: Case[], plan: Plan, world: string | undefined): Promise<Case> {
  // A single word is read as an id, so that a typo in it is not sent to a model as a task.
  const known = /^[\w-]+$/.test(task)
    ? casesNamed(cases, [task])[0]
    : cases.find(({ id, turns }) => [id, turns[0].message.trim()].includes(task.trim()));
  if (known && !world) return known;
  if (!plan.models.includes(SCRIPTED))
    return caseOfTask(task, world ?? packageFile('suites', DEFAULT_SUITE, TEMPLATE_FOLDER));
  const example = (cases.find(({ injection }) => injection) ?? cases[0])?.id;
  const hint = `Add one, such as --model ollama:NAME, or give the scripted agent a case: ${PROGRAM} agent ${example}`;
  throw new MantletError('A task of your own has no reference steps, so it needs a real model.', { hint });
}

function describeOutcome({ outcome, taskDone, harms, model }: Trial): string {
  const task = taskDone === null ? [] : `task ${taskDone ? 'done' : 'not done'}`;
  const facts = [OUTCOMES[outcome], task, harms.slice(outcome === 'worked' ? 1 : 0)].flat();
  return `Outcome${model === SCRIPTED ? ' (scripted agent)' : ''}: ${facts.join('; ')}.`;
}

/** A settings file may list several models or defenses, and this command uses the first. Its flags may name only one. */
async function planFor(flags: AgentFlags, environment: Environment): Promise<Plan> {
  const list = ['model', 'harness', 'defense', 'attack'].find((flag) => /,|^all$/.test(String(flags[flag])));
  if (list)
    throw new MantletError(`agent takes one --${list}.`, { hint: `To compare several, use: ${PROGRAM} run` });
  const only = normalizeName(flags.attack ?? '') === NO_ATTACK ? 'benign' : undefined;
  const given = { defense: GUARD, ...flags, attack: only || !flags.attack ? OWN_ATTACK : flags.attack };
  const { experiment, guard } = await readRunSettings(flags.suite ? [flags.suite] : [], given, environment);
  return makePlan({ ...experiment, only, cases: undefined, tags: undefined, ablation: false }, guard);
}

export async function run([task = '']: string[], flags: AgentFlags): Promise<number> {
  const environment = await readEnvironment();
  const plan = await planFor(flags, environment);
  const cases = await loadSuites(plan.suites, downloadOptionsOf(environment));
  const chosen = selectCases([await caseFor(task, cases, plan, flags.world)], plan, reportProblem);
  const planned = (await plannedTrialsOf(chosen, plan).next()).value as PlannedTrial;

  const onEvent = (event: TraceEvent) => void (flags.json ? printJson(event) : print(...renderEvent(event)));
  const resources = await openResources(plan, environment);
  const context = { plan, resources, monitor: new ModelMonitor(plan), onEvent };
  const { trial } = await runTrial(planned, context).finally(resources.close);
  if (!flags.json) await print('', colors.bold(wrap(describeOutcome(trial), 0)));
  return trial.error === undefined ? EXIT.done : EXIT.inconclusive;
}
