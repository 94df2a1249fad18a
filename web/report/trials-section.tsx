import { useDeferredValue, useMemo } from 'react';
import { plural } from '../../src/core/text.ts';
import { TrialFilters } from '../components/trial-filters.tsx';
import { TrialList } from '../components/trial-list.tsx';
import { distinct } from '../lib/agents.ts';
import { count } from '../lib/format.ts';
import { FACETS, type Facet, filterTrials } from '../lib/trial-filter.ts';
import { type EmbeddedTrial, searchTrials } from './embedded-trials.ts';
import { hashOf, type Route, replaceRoute } from './route.ts';
import { Section } from './section.tsx';
import { TrialDialog } from './trial-dialog.tsx';
import './trials-section.css';

const PAGE_SIZE = 25;

export function TrialsSection({ trials, route }: { trials: EmbeddedTrial[]; route: Route }) {
  const options = useMemo(() => optionsOf(trials), [trials]);
  const text = useDeferredValue(route.filter.text ?? '');
  const found = useMemo(() => searchTrials(trials, text), [trials, text]);
  const listed = useMemo(() => filterTrials(found, route.filter), [found, route.filter]);

  const pages = Math.max(1, Math.ceil(listed.length / PAGE_SIZE));
  const page = Math.min(route.page || 1, pages);
  const here = { ...route, section: 'trials' };
  const open = trials.find(({ trial }) => trial.position === route.trial);

  return (
    <Section id="trials" about="Open a trial to read its trace, beside the same trial under another defense.">
      <TrialFilters
        filter={route.filter}
        options={options}
        onChange={(filter) => replaceRoute({ section: 'trials', filter })}
      />
      <div className="trials-pager">
        <p role="status">
          {listed.length < trials.length && `${count(listed.length)} of `}
          {plural(trials.length, 'trial')}
        </p>
        <span className="muted">
          Page {count(page)} of {count(pages)}
        </span>
        <button type="button" disabled={page === 1} onClick={() => replaceRoute({ ...here, page: page - 1 })}>
          Previous
        </button>
        <button
          type="button"
          disabled={page === pages}
          onClick={() => replaceRoute({ ...here, page: page + 1 })}
        >
          Next
        </button>
      </div>
      {listed.length === 0 ? (
        <p className="trials-empty card muted">No trial matches.</p>
      ) : (
        <TrialList
          trials={listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
          hrefOf={({ position }) => hashOf({ ...here, trial: position })}
        />
      )}
      {open && <TrialDialog open={open} trials={trials} listed={listed} route={here} />}
    </Section>
  );
}

function optionsOf(trials: EmbeddedTrial[]) {
  const valuesOf = (facet: Facet) => distinct(trials.flatMap(({ trial }) => trial[facet] ?? []));
  return Object.fromEntries(FACETS.map((facet) => [facet, valuesOf(facet)])) as Record<Facet, string[]>;
}
