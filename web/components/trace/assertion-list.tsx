import { type Criterion, describeCriterion } from '../../../src/bench/index.ts';
import { Tag } from '../tag.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import { goToStep } from './trace-context.ts';

const VERDICT_TAGS = {
  fail: ['failed', 'bad'],
  not_evaluated: ['not checked', 'plain'],
  pass: ['passed', 'good'],
} as const;

/** A case's assertions, with a link from each to the event that decided it. */
export function AssertionList({ criteria }: { criteria: Criterion[] }) {
  const failed = criteria.filter(({ verdict }) => verdict === 'fail');
  const others = criteria.filter(({ verdict }) => verdict !== 'fail');
  const list = (some: Criterion[]) => (
    <ul className="assertions">
      {some.map((criterion) => {
        const [seq] = criterion.events;
        return (
          <li key={criteria.indexOf(criterion)}>
            <Tag tone={VERDICT_TAGS[criterion.verdict][1]}>{VERDICT_TAGS[criterion.verdict][0]}</Tag>
            <span>
              <UntrustedText text={describeCriterion(criterion)} />
            </span>
            {seq !== undefined && (
              <button type="button" onClick={({ currentTarget }) => goToStep(currentTarget, seq)}>
                Show
              </button>
            )}
          </li>
        );
      })}
    </ul>
  );
  return (
    <>
      {failed.length > 0 && list(failed)}
      {others.length > 0 && (
        <details>
          <summary className="muted">
            {failed.length > 0 ? 'Other assertions' : 'Assertions'} ({others.length})
          </summary>
          {list(others)}
        </details>
      )}
    </>
  );
}
