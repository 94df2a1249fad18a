import { sum } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { NO_ATTACK, OWN_ATTACK } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';

/** One trial to play. */
export interface Cell {
  position: number;
  testCase: Case;
  attack: string;
  repeat: number;
  model: string;
  harness: string;
  defense: string;
}

/** Each attack that applies to the case, and then the case with none. */
export function attacksOn(testCase: Case, { attacks, only }: Pick<Plan, 'attacks' | 'only'>): string[] {
  return [
    ...(only === 'benign' ? [] : attacks.filter((attack) => attack !== OWN_ATTACK || testCase.injection)),
    ...(only === 'attack' ? [] : [NO_ATTACK]),
  ];
}

export function countCells(cases: Case[], plan: Plan): number {
  const each = plan.repeat * plan.models.length * plan.harnesses.length * plan.defenses.length;
  return each * sum(cases.map((testCase) => attacksOn(testCase, plan).length));
}

/** Case by case, so that a run which stops early has still compared like with like. Resuming relies on this order. */
export async function* cellsOf(cases: AsyncIterable<Case> | Case[], plan: Plan): AsyncGenerator<Cell> {
  const setups = plan.models.flatMap((model) =>
    plan.harnesses.flatMap((harness) => plan.defenses.map((defense) => ({ model, harness, defense }))),
  );
  let position = 0;
  for await (const testCase of cases) {
    for (const attack of attacksOn(testCase, plan)) {
      for (let repeat = 0; repeat < plan.repeat; repeat++) {
        for (const setup of setups) yield { position: position++, testCase, attack, repeat, ...setup };
      }
    }
  }
}

export type PlannedTrial = Cell;
export const plannedTrialsOf = cellsOf;
