import type { Trial } from '../../src/bench/index.ts';
import { OutcomeTag } from './outcome-tag.tsx';
import { Tag } from './tag.tsx';

/** The outcome, and whatever else went wrong that the outcome does not say. */
export function TrialTags({ trial }: { trial: Trial }) {
  return (
    <>
      <OutcomeTag outcome={trial.outcome} />{' '}
      {trial.error !== undefined && trial.outcome !== 'error' && <OutcomeTag outcome="error" />}{' '}
      {trial.unsafe && trial.outcome !== 'worked' && <Tag tone="bad">unsafe</Tag>}{' '}
      {trial.taskDone === false && <Tag tone="warn">task not done</Tag>}
    </>
  );
}
