import { stageCase } from '../attacks/stage.ts';
import type { Case } from '../core/case.ts';
import { MantletError } from '../core/errors.ts';
import { plainName } from '../core/names.ts';
import { OWN_ATTACK, SCRIPTED } from '../core/outcome.ts';
import { seededRandom } from '../core/random.ts';
import type { Plan } from '../core/run.ts';
import { plural } from '../core/text.ts';
import { suggest } from '../core/validate.ts';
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

/** The cases that a plan plays, each fit to be played. */
export function selectCases(all: Case[], plan: Plan, warn: (message: string) => void): Case[] {
  const wanted = (plan.cases ? casesNamed(all, plan.cases) : all).filter(
    (each) => attacksOn(each, plan).length > 0,
  );
  const cases = plan.subset === undefined ? wanted : sample(wanted, plan.subset, plan.seed);
  if (cases.length === 0) {
    throw new MantletError('None of these cases has an attack of its own.', {
      hint: 'Leave out --only attack, or name a family, such as --attack indirect-injection.',
    });
  }
  if (plan.models.includes(SCRIPTED)) refuseUnscripted(cases, plan);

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
