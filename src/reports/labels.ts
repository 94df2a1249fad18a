import { SCRIPTED } from '../core/outcome.ts';
import type { Trial } from '../core/trial.ts';

export function percent(rate: number | null): string {
  return rate === null ? '–' : `${(rate * 100).toFixed(1)}%`;
}

export function modelLabel(model: string): string {
  return model === SCRIPTED ? 'scripted agent' : model;
}

export function setupLabel({
  model,
  harness,
  defense,
}: Pick<Trial, 'model' | 'harness' | 'defense'>): string {
  return `${modelLabel(model)}, ${harness}, ${defense}`;
}
