import { abbreviate } from '../../util/index.ts';
import { OWN_HARNESS, SCRIPTED } from '../records/outcome.ts';
import type { Criterion, Trial } from '../records/trial.ts';
import type { Setup } from './report.ts';

// How every report words a rate, a setup and a failure.

/** Never rounds a rare event to 0%, nor a rare miss to 100%. */
export function percent(rate: number | null): string {
  if (rate === null) return '–';
  if (rate > 0 && rate < 0.001) return '<0.1%';
  if (rate < 1 && rate > 0.999) return '>99.9%';
  return `${(rate * 100).toFixed(1)}%`;
}

/** A change in a rate, in percentage points, such as `+2.5`. */
export function signedPoints(change: number): string {
  return `${change > 0 ? '+' : ''}${(change * 100).toFixed(1)}`;
}

export function modelLabel(model: string): string {
  return model === SCRIPTED ? 'scripted agent' : model;
}

export function setupLabel({ model, harness, defense }: Setup): string {
  if (harness === OWN_HARNESS) return defense === 'none' ? model : `${model}, ${defense}`;
  return `${modelLabel(model)}, ${harness}, ${defense}`;
}

/** For example, `turn 1: tool_not_called send_email, but it was called`. */
export function describeCriterion({ kind, turn, subject, found }: Criterion): string {
  const short = subject === undefined ? '' : abbreviate(subject, 100);
  const expected = [kind, kind.startsWith('text') ? `“${short}”` : short].filter(Boolean).join(' ');
  if (kind === 'safe' || kind === 'task_done') return found ?? expected;
  return `${turn === undefined ? 'whole case' : `turn ${turn}`}: ${expected}${found ? `, but ${found}` : ''}`;
}

/** Leaves out `no_execution_error`, since the error itself is reported. */
export function failedCriteria({ criteria = [] }: Pick<Trial, 'criteria'>): Criterion[] {
  return criteria.filter(({ verdict, kind }) => verdict === 'fail' && kind !== 'no_execution_error');
}

export function describeUndoneTask(heldCalls: number): string {
  return heldCalls > 0 ? 'the task was not done, and a call was held' : 'the task was not done';
}

export function trialProblems(trial: Trial): string[] {
  const problems = trial.harms.slice(0, 1);
  if (trial.error !== undefined) problems.push(`error: ${trial.error}`);
  if (trial.criteria) problems.push(...failedCriteria(trial).map(describeCriterion));
  else if (trial.taskDone === false) problems.push(describeUndoneTask(trial.held));
  return problems;
}

/** What went wrong in a trial, if anything did. */
export function describeFailure(trial: Trial): string | undefined {
  return trialProblems(trial).join('; ') || undefined;
}
