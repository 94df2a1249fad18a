import { useEffect, useState } from 'react';
import { type Report, type Trial, trialFilterIn } from '../../../src/bench/index.ts';
import type { RunView } from '../../../src/server/index.ts';
import { TRIALS_ON_A_PAGE, TrialBrowser } from '../../components/trial-list/trial-browser.tsx';
import { queryOf } from '../../lib/query.ts';
import { replaceQuery, usePaging, useQuery } from '../shell/address.ts';
import { type Paged, path } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { RunFrame } from './run-frame.tsx';
import { trialsAddress, useFollowing } from './use-run.ts';

const TYPING_PAUSE = 250;

/** A search reads every trace, so it waits for a pause in the typing. */
function useSettled(text: string | undefined): string | undefined {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_PAUSE, text);
    return () => clearTimeout(timer);
  }, [text]);
  return text && settled;
}

function Trials({ report, run }: { report: Report; run: RunView }) {
  const filter = trialFilterIn(useQuery());
  const { window, pager } = usePaging(TRIALS_ON_A_PAGE);
  const route = trialsAddress(run.id, { ...filter, text: useSettled(filter.text), ...window });
  const trials = useFollowing<Paged<Trial & { failure?: string }>>(route, run);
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
