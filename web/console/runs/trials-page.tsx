import { useEffect, useState } from 'react';
import { type Report, type Trial, trialFilterIn } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { TRIALS_PER_PAGE, TrialBrowser } from '../../components/trial-list/trial-browser.tsx';
import { queryOf } from '../../lib/query.ts';
import { replaceQuery, usePaging, useQuery } from '../shell/address.ts';
import { type Paged, path } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { RunFrame } from './run-frame.tsx';
import { trialsAddress, useLiveQuery } from './use-run.ts';

const TYPING_PAUSE_MS = 250;

/** A search reads every trace, so it waits for a pause in the typing. */
function useDebounced(text: string | undefined): string | undefined {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setDebounced, TYPING_PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return text && debounced;
}

function Trials({ report, run }: { report: Report; run: RunView }) {
  const filter = trialFilterIn(useQuery());
  const { window, pager } = usePaging(TRIALS_PER_PAGE);
  const route = trialsAddress(run.id, { ...filter, text: useDebounced(filter.text), ...window });
  const trials = useLiveQuery<Paged<Trial & { failure?: string }>>(route, run);
  return (
    <Loaded query={trials}>
      {({ items, total }) => (
        <div className="stack" data-stale={trials.isLoading || undefined}>
          <TrialBrowser
            report={report}
            filter={filter}
            page={pager.page}
            trials={items.map((trial) => ({ trial, failure: trial.failure }))}
            total={total}
            hrefOf={({ position }) => path`/runs/${run.id}/trials/${position}` + queryOf(filter)}
            onChange={(next, page) => replaceQuery({ ...next, page })}
          />
        </div>
      )}
    </Loaded>
  );
}

export function TrialsPage({ id }: { id: string }) {
  return (
    <RunFrame id={id} tab="Trials">
      {(report, run) => <Trials report={report} run={run} />}
    </RunFrame>
  );
}
