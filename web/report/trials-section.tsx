import { useDeferredValue, useMemo } from 'react';
import { filterTrials, type Report } from '../../src/bench/index.ts';
import { Section } from '../components/section.tsx';
import { TRIALS_PER_PAGE, TrialBrowser } from '../components/trial-list/trial-browser.tsx';
import { type EmbeddedTrial, searchTrials } from './embedded-trials.ts';
import { type Route, replaceRoute, routeHash } from './route.ts';
import { TrialDialog } from './trial-dialog.tsx';

export function TrialsSection({
  report,
  trials,
  route,
}: {
  report: Report;
  trials: EmbeddedTrial[];
  route: Route;
}) {
  const text = useDeferredValue(route.filter.text ?? '');
  const found = useMemo(() => searchTrials(trials, text), [trials, text]);
  const listed = useMemo(() => filterTrials(found, route.filter), [found, route.filter]);
  const page = Math.min(route.page || 1, Math.max(1, Math.ceil(listed.length / TRIALS_PER_PAGE)));
  const here = { ...route, section: 'trials' };
  const open = trials.find(({ trial }) => trial.position === route.trial);

  return (
    <Section
      id="trials"
      title="Trials"
      about="Open a trial to read its trace, beside the same trial under another defense."
    >
      <TrialBrowser
        report={report}
        filter={route.filter}
        page={page}
        trials={listed.slice((page - 1) * TRIALS_PER_PAGE, page * TRIALS_PER_PAGE)}
        total={listed.length}
        hrefOf={({ position }) => routeHash({ ...here, trial: position })}
        onChange={(filter, next) => replaceRoute({ section: 'trials', filter, page: next })}
      />
      {open && <TrialDialog open={open} trials={trials} listed={listed} route={here} />}
    </Section>
  );
}
