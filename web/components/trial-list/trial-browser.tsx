import {
  facetValuesOf,
  type Report,
  type Trial,
  type TrialFilter,
  type TrialSummary,
} from '../../../src/bench/index.ts';
import { plural } from '../../../src/util/index.ts';
import { count } from '../../lib/format.ts';
import { Pager } from '../pager.tsx';
import { TrialFilters } from './trial-filters.tsx';
import { TrialList } from './trial-list.tsx';

export const TRIALS_PER_PAGE = 25;

interface Props {
  report: Report;
  filter: TrialFilter;
  page: number;
  /** Those on this page, and how many pass the filter. */
  trials: TrialSummary[];
  total: number;
  hrefOf(trial: Trial): string;
  onChange(filter: TrialFilter, page?: number): void;
}

export function TrialBrowser({ report, filter, page, trials, total, hrefOf, onChange }: Props) {
  return (
    <>
      <TrialFilters filter={filter} options={facetValuesOf(report.rows)} onChange={onChange} />
      <Pager page={page} size={TRIALS_PER_PAGE} total={total} onPage={(next) => onChange(filter, next)}>
        {total < report.trials && `${count(total)} of `}
        {plural(Math.max(total, report.trials), 'trial')}
      </Pager>
      {trials.length === 0 ? (
        <p className="empty card muted">No trial matches.</p>
      ) : (
        <TrialList trials={trials} hrefOf={hrefOf} cost={filter.order} />
      )}
    </>
  );
}
