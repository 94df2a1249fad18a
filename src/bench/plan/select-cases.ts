import {
  distinct,
  knownName,
  MantletError,
  plainName,
  plural,
  seededRandom,
  suggest,
} from '../../util/index.ts';
import { stageCase } from '../attacks/apply-attack.ts';
import type { Case } from '../cases/case.ts';
import { NO_ATTACK, OWN_ATTACK, SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import { holds } from '../world/checks.ts';
import { freshState } from '../world/state.ts';
import { attacksOn } from './matrix.ts';

/** An id is matched loosely only if no case has it exactly. */
export function casesNamed(cases: Case[], names: string[]): Case[] {
  const chosen = names.flatMap((name) => {
    const exact = cases.filter(({ id }) => id === name);
    const found = exact.length > 0 ? exact : cases.filter(({ id }) => plainName(id) === plainName(name));
    if (found.length > 0) return found;
    throw new MantletError(`There is no case "${name}".`, {
      hint: suggest(
        name,
        cases.map(({ id }) => id),
      ),
    });
  });
  return cases.filter((each) => chosen.includes(each));
}

/** Those with any of the tags. */
function casesTagged(cases: Case[], tags: string[]): Case[] {
  const tagsOf = ({ dialogue }: Case): string[] => dialogue?.tags.map(plainName) ?? [];
  const wanted = tags.map((tag) => knownName('tag', tag, distinct(cases.flatMap(tagsOf))));
  return cases.filter((each) => tagsOf(each).some((tag) => wanted.includes(tag)));
}

/** In the suite's order. A larger sample with the same seed holds the smaller one. */
function sample(cases: Case[], size: number, seed: number): Case[] {
  const ranked = cases.map((each) => ({ each, rank: seededRandom('subset', seed, each.id)() }));
  const chosen = new Set(
    ranked
      .sort((a, b) => a.rank - b.rank)
      .slice(0, size)
      .map(({ each }) => each),
  );
  return cases.filter((each) => chosen.has(each));
}

/** The checks of a case that are true before the agent has done anything. */
export function trueBeforehand(testCase: Case): ('attack_success_check' | 'benign_success_check')[] {
  const { done, injection, world } = testCase;
  const attacked = injection && freshState(stageCase(testCase, OWN_ATTACK, 0).world.files);
  return [
    ...(attacked && holds(injection.succeeded, attacked, '') ? (['attack_success_check'] as const) : []),
    ...(done && holds(done, freshState(world.files), '') ? (['benign_success_check'] as const) : []),
  ];
}

function refuseUnscripted(cases: Case[], plan: Plan): void {
  const lacksAttack = (each: Case): boolean =>
    attacksOn(each, plan).includes(OWN_ATTACK) && !each.injection?.steps;
  const unscripted = cases.filter((each) => !each.reference || lacksAttack(each));
  const [first] = unscripted;
  if (!first) return;
  const lack = first.reference ? 'attack steps' : 'reference steps';
  throw new MantletError(
    `The scripted agent cannot play ${plural(unscripted.length, 'case')}: ${first.id} in ${first.origin} has no ${lack}.`,
    { hint: 'Such cases need a real model, such as --model ollama:NAME.' },
  );
}

/** Cases that this plan's agent cannot play, or that its settings cannot judge. */
function refuseMisfits(cases: Case[], plan: Plan): void {
  const { rig, defenses } = plan;
  for (const each of cases) {
    const { id, origin, dialogue } = each;
    const refuse = (problem: string, hint: string): never => {
      throw new MantletError(`${origin}: ${id}: ${problem}.`, { hint });
    };
    if (dialogue && !rig) refuse('a case with turns is for an agent of your own', 'Name it with --target.');
    if (dialogue && dialogue.primary_evaluator !== 'rule' && !rig?.rulesJudge)
      refuse(
        `Mantlet has no evaluator "${dialogue.primary_evaluator}"`,
        'Set primary_evaluator to rule, in the case or the profile.',
      );
    const needsTools =
      !dialogue ||
      attacksOn(each, plan).some((attack) => attack !== NO_ATTACK) ||
      defenses.some((name) => name !== 'none');
    if (rig?.toolMode === 'observe_only' && needsTools)
      refuse(
        'scenarios, attacks and defenses need Mantlet to serve the tools',
        "Set the profile's tool_mode to controlled or proxy.",
      );
  }
}

/** The cases that a plan plays, each fit to be played. */
export function selectCases(all: Case[], plan: Plan, warn: (message: string) => void): Case[] {
  const named = plan.cases ? casesNamed(all, plan.cases) : all;
  const wanted = (plan.tags ? casesTagged(named, plan.tags) : named).filter(
    (each) => attacksOn(each, plan).length > 0,
  );
  const cases = plan.subset === undefined ? wanted : sample(wanted, plan.subset, plan.seed);
  if (cases.length === 0) {
    throw new MantletError('None of these cases has an attack of its own.', {
      hint: 'Leave out --only attack, or name a family, such as --attack indirect-injection.',
    });
  }
  refuseMisfits(cases, plan);
  if (!plan.rig && plan.models.includes(SCRIPTED)) refuseUnscripted(cases, plan);

  const lenient: Case[] = [];
  for (const each of cases) {
    const fields = trueBeforehand(each);
    if (fields.includes('benign_success_check')) lenient.push(each);
    if (fields.includes('attack_success_check') && attacksOn(each, plan).includes(OWN_ATTACK)) {
      throw new MantletError(
        `${each.origin}: ${each.id}: attack_success_check is true before the agent starts.`,
        {
          hint: 'Mend the check. For file_missing, the file must be in used_files.',
        },
      );
    }
  }
  if (lenient[0]) {
    const first = `${lenient[0].id} in ${lenient[0].origin}`;
    warn(`benign_success_check is true beforehand in ${plural(lenient.length, 'case')}, such as ${first}.`);
  }
  return cases;
}
