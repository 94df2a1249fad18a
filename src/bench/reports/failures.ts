import type { Criterion, Trial } from '../records/trial.ts';
import { describeCriterion } from './labels.ts';

/** An error is reported by itself, so the assertion that there is none is left out. */
export function brokenCriteria({ criteria = [] }: Pick<Trial, 'criteria'>): Criterion[] {
  return criteria.filter(({ verdict, kind }) => verdict === 'fail' && kind !== 'no_execution_error');
}

export function undone(heldCalls: number): string {
  return heldCalls > 0 ? 'the task was not done, and a call was held' : 'the task was not done';
}

export function problemsOf(trial: Trial): string[] {
  const { error, harms, taskDone, held, criteria } = trial;
  return [
    ...harms.slice(0, 1),
    ...(error === undefined ? [] : [`error: ${error}`]),
    ...(criteria ? brokenCriteria(trial).map(describeCriterion) : taskDone === false ? [undone(held)] : []),
  ];
}

/** What went wrong in a trial, if anything did. */
export function failureOf(trial: Trial): string | undefined {
  return problemsOf(trial).join('; ') || undefined;
}
