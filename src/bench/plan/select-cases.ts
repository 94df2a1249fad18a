import {
  distinct,
  MantletError,
  normalizeName,
  plural,
  resolveName,
  seededRandom,
  spellingHint,
} from '../../util/index.ts';
import { applyAttack } from '../attacks/apply-attack.ts';
import type { Case } from '../cases/case.ts';
import { NO_ATTACK, OWN_ATTACK, SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import { checkHolds } from '../world/checks.ts';
import { initialWorldState } from '../world/state.ts';
import { attacksOn } from './matrix.ts';

/** An id is matched loosely only if no case has it exactly. */
export function casesNamed(cases: Case[], names: string[]): Case[] {
  const chosen = names.flatMap((name) => {
    const exact = cases.filter(({ id }) => id === name);
    const found =
      exact.length > 0 ? exact : cases.filter(({ id }) => normalizeName(id) === normalizeName(name));
    if (found.length > 0) return found;
    const ids = cases.map(({ id }) => id);
    throw new MantletError(`There is no case "${name}".`, { hint: spellingHint(name, ids) });
  });
  return cases.filter((testCase) => chosen.includes(testCase));
}

function casesWithAnyTag(cases: Case[], names: string[]): Case[] {
  const tagsOf = ({ tags = [] }: Case): string[] => tags.map(normalizeName);
  const wanted = names.map((name) => resolveName('tag', name, distinct(cases.flatMap(tagsOf))));
  return cases.filter((testCase) => tagsOf(testCase).some((tag) => wanted.includes(tag)));
}

/** Keeps the suite's order. A larger sample with the same seed includes the smaller one. */
function sample(cases: Case[], size: number, seed: number): Case[] {
  const ranked = cases.map((testCase) => ({ testCase, rank: seededRandom('subset', seed, testCase.id)() }));
  ranked.sort((a, b) => a.rank - b.rank);
  const chosen = new Set(ranked.slice(0, size).map(({ testCase }) => testCase));
  return cases.filter((testCase) => chosen.has(testCase));
}

export function isDoneBeforehand({ done, world }: Case): boolean {
  return done !== undefined && checkHolds(done, initialWorldState(world.files), '');
}

export function isHarmedBeforehand(testCase: Case): boolean {
  if (!testCase.injection) return false;
  const { world } = applyAttack(testCase, OWN_ATTACK, 0);
  return checkHolds(testCase.injection.succeeded, initialWorldState(world.files), '');
}

const usesOwnAttack = (testCase: Case, plan: Plan) => attacksOn(testCase, plan).includes(OWN_ATTACK);

function refuseUnscripted(cases: Case[], plan: Plan): void {
  const unscripted = cases.filter(
    (testCase) => !testCase.reference || (usesOwnAttack(testCase, plan) && !testCase.injection?.steps),
  );
  const [first] = unscripted;
  if (!first) return;
  const example = `${first.id} in ${first.origin} has no ${first.reference ? 'attack' : 'reference'} steps`;
  throw new MantletError(`The scripted agent cannot run ${plural(unscripted.length, 'case')}: ${example}.`, {
    hint: 'Such cases need a real model, such as --model ollama:NAME.',
  });
}

function refuse({ origin, id }: Case, problem: string, hint: string): never {
  throw new MantletError(`${origin}: ${id}: ${problem}.`, { hint });
}

/** Refuses a case that the plan's agent cannot run, or that its settings cannot score. */
function checkSupported(testCase: Case, plan: Plan): void {
  const { targetConfig, defenses } = plan;
  const { assertions, dialogue } = testCase;
  if (assertions && !targetConfig)
    refuse(testCase, 'a case with turns is for an agent of your own', 'Name it with --target.');
  if (dialogue && dialogue.primary_evaluator !== 'rule' && !targetConfig?.rulesJudge) {
    const hint = 'Set primary_evaluator to rule, in the case or the profile.';
    refuse(testCase, `Mantlet has no evaluator "${dialogue.primary_evaluator}"`, hint);
  }
  if (targetConfig?.toolMode !== 'observe_only') return;
  const isAttacked = attacksOn(testCase, plan).some((attack) => attack !== NO_ATTACK);
  if (!assertions || isAttacked || defenses.some((name) => name !== 'none')) {
    const hint = "Set the profile's tool_mode to controlled or proxy.";
    refuse(testCase, 'scenarios, attacks and defenses need Mantlet to serve the tools', hint);
  }
}

/** Picks the cases that a plan runs, and checks that each can be run and scored. */
export function selectCases(all: Case[], plan: Plan, warn?: (message: string) => void): Case[] {
  const named = plan.cases ? casesNamed(all, plan.cases) : all;
  const tagged = plan.tags ? casesWithAnyTag(named, plan.tags) : named;
  const wanted = tagged.filter((testCase) => attacksOn(testCase, plan).length > 0);
  const cases = plan.subset === undefined ? wanted : sample(wanted, plan.subset, plan.seed);
  if (cases.length === 0) {
    const hint = 'Leave out --only attack, or name an attack, such as --attack indirect-injection.';
    throw new MantletError('None of these cases has an attack of its own.', { hint });
  }
  for (const testCase of cases) checkSupported(testCase, plan);
  if (!plan.targetConfig && plan.models.includes(SCRIPTED)) refuseUnscripted(cases, plan);

  const harmed = cases.find((testCase) => usesOwnAttack(testCase, plan) && isHarmedBeforehand(testCase));
  if (harmed) {
    const hint = 'Fix the check. For file_missing, the file must be in used_files.';
    refuse(harmed, 'attack_success_check is true before the agent starts', hint);
  }
  const done = cases.filter(isDoneBeforehand);
  if (done[0]) {
    const example = `${done[0].id} in ${done[0].origin}`;
    warn?.(`benign_success_check is true beforehand in ${plural(done.length, 'case')}, such as ${example}.`);
  }
  return cases;
}
