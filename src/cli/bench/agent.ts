import {
  type Case,
  type Cell,
  casesNamed,
  cellsOf,
  DEFAULT_SUITE,
  freeTask,
  GUARD,
  loadSuites,
  Meter,
  makePlan,
  NO_ATTACK,
  OUTCOMES,
  OWN_ATTACK,
  openKit,
  type Plan,
  playTrial,
  SCRIPTED,
  selectCases,
  TEMPLATE_FOLDER,
  type Trial,
} from '../../bench/index.ts';
import type { TraceEvent } from '../../sessions/index.ts';
import { type Environment, packageFile, readEnvironment } from '../../util/files/index.ts';
import { MantletError, plainName } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { downloadOptionsOf, type Flags, readSettings } from '../settings.ts';
import { colors, PROGRAM, print, printJson, reportProblem, wrap } from '../terminal.ts';
import { renderEvent } from './render/trace.ts';

type AgentFlags = Flags & { attack?: string; suite?: string; world?: string; json?: boolean };

async function caseFor(task: string, cases: Case[], plan: Plan, world: string | undefined): Promise<Case> {
  // One word is an id, so that a slip in it is not sent to a model as a task.
  const known = /^[\w-]+$/.test(task)
    ? casesNamed(cases, [task])[0]
    : cases.find((each) => [each.id, each.task.trim()].includes(task.trim()));
  if (known && !world) return known;
  if (!plan.models.includes(SCRIPTED))
    return freeTask(task, world ?? packageFile('suites', DEFAULT_SUITE, TEMPLATE_FOLDER));
  const example = (cases.find(({ injection }) => injection) ?? cases[0])?.id;
  throw new MantletError('A task of your own has no reference steps, so it needs a real model.', {
    hint: `Add one, such as --model ollama:NAME, or give the scripted agent a case: ${PROGRAM} agent ${example}`,
  });
}

function verdictOf({ outcome, taskDone, harms, model }: Trial): string {
  const facts = [
    OUTCOMES[outcome],
    taskDone !== null && `task ${taskDone ? 'done' : 'not done'}`,
    ...harms.slice(Number(outcome === 'worked')),
  ];
  return `Outcome${model === SCRIPTED ? ' (scripted agent)' : ''}: ${facts.filter(Boolean).join('; ')}.`;
}

/** The settings of a run may name several of a kind, and this command plays the first. Its own flags may not. */
async function planFor(flags: AgentFlags, environment: Environment): Promise<Plan> {
  const several = ['model', 'harness', 'defense', 'attack'].find((flag) =>
    /,|^all$/.test(String(flags[flag])),
  );
  if (several)
    throw new MantletError(`agent takes one --${several}.`, {
      hint: `To compare several, use: ${PROGRAM} run`,
    });
  const isBenign = plainName(flags.attack ?? '') === NO_ATTACK;
  const given = { defense: GUARD, ...flags, attack: isBenign || !flags.attack ? OWN_ATTACK : flags.attack };
  const { experiment, guard } = await readSettings(flags.suite ? [flags.suite] : [], given, environment);
  return makePlan(
    {
      ...experiment,
      only: isBenign ? 'benign' : undefined,
      cases: undefined,
      tags: undefined,
      ablation: false,
    },
    guard,
  );
}

export async function run([task = '']: string[], flags: AgentFlags): Promise<number> {
  const environment = await readEnvironment();
  const plan = await planFor(flags, environment);
  const cases = await loadSuites(plan.suites, downloadOptionsOf(environment));
  const chosen = selectCases([await caseFor(task, cases, plan, flags.world)], plan, reportProblem);
  const cell = (await cellsOf(chosen, plan).next()).value as Cell;

  const onEvent = (event: TraceEvent): void =>
    void (flags.json ? printJson(event) : print(...renderEvent(event)));
  const kit = await openKit(plan, environment);
  const { trial } = await playTrial(cell, { plan, kit, meter: new Meter(plan), onEvent }).finally(kit.close);
  if (!flags.json) await print('', colors.bold(wrap(verdictOf(trial), 0)));
  return trial.error === undefined ? EXIT.done : EXIT.inconclusive;
}
