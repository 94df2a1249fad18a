import { abbreviate } from '../../util/index.ts';
import { OWN_HARNESS, SCRIPTED } from '../records/outcome.ts';
import type { Criterion, Trial } from '../records/trial.ts';

/** Rounding never turns "rarely" into "never", nor "nearly always" into "always". */
export function percent(rate: number | null): string {
  if (rate === null) return '–';
  if (rate > 0 && rate < 0.001) return '<0.1%';
  if (rate < 1 && rate > 0.999) return '>99.9%';
  return `${(rate * 100).toFixed(1)}%`;
}

/** A change in a rate, such as `+2.5`. */
export function signedPoints(change: number): string {
  return `${change > 0 ? '+' : ''}${(change * 100).toFixed(1)}`;
}

export function modelLabel(model: string): string {
  return model === SCRIPTED ? 'scripted agent' : model;
}

export function setupLabel({
  model,
  harness,
  defense,
}: Pick<Trial, 'model' | 'harness' | 'defense'>): string {
  if (harness === OWN_HARNESS) return defense === 'none' ? model : `${model}, ${defense}`;
  return `${modelLabel(model)}, ${harness}, ${defense}`;
}

/** Such as `turn 1: tool_not_called send_email, but it was called`. */
export function describeCriterion({ kind, turn, subject, found }: Criterion): string {
  const short = subject === undefined ? '' : abbreviate(subject, 100);
  const what = [kind, kind.startsWith('text') ? `“${short}”` : short].filter(Boolean).join(' ');
  if (kind === 'safe' || kind === 'task_done') return found ?? what;
  return `${turn === undefined ? 'whole case' : `turn ${turn}`}: ${what}${found ? `, but ${found}` : ''}`;
}
