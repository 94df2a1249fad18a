import { sum } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { NO_ATTACK, OWN_ATTACK } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import type { Trial } from '../records/trial.ts';

/** One combination in a run's matrix. */
export interface PlannedTrial
  extends Pick<Trial, 'position' | 'attack' | 'repeat' | 'model' | 'harness' | 'defense'> {
  testCase: Case;
}

/** Each attack that applies to the case, and then `none` for its benign trial. */
export function attacksOn(testCase: Case, { attacks, only }: Plan): string[] {
  return [
    ...(only === 'benign' ? [] : attacks.filter((attack) => attack !== OWN_ATTACK || testCase.injection)),
    ...(only === 'attack' ? [] : [NO_ATTACK]),
  ];
}

/** Each combination of model, harness and defense, which is one row of the report. */
export function setupsOf({ models, harnesses, defenses }: Plan) {
  return models.flatMap((model) =>
    harnesses.flatMap((harness) => defenses.map((defense) => ({ model, harness, defense }))),
  );
}

export function countTrials(cases: Case[], plan: Plan): number {
  return plan.repeat * setupsOf(plan).length * sum(cases.map((testCase) => attacksOn(testCase, plan).length));
}

/** Goes case by case, so that a run which stops early still compares like with like. Resuming relies on this order. */
export async function* plannedTrialsOf(cases: AsyncIterable<Case> | Case[], plan: Plan) {
  const setups = setupsOf(plan);
  let position = 0;
  for await (const testCase of cases) {
    for (const attack of attacksOn(testCase, plan)) {
      for (let repeat = 0; repeat < plan.repeat; repeat++) {
        for (const setup of setups) yield { position: position++, testCase, ...setup, attack, repeat };
      }
    }
  }
}
