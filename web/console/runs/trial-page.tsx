import { navigate } from 'wouter/use-browser-location';
import { type ReportedTrial, type Trial, trialFilterIn } from '../../../src/bench/index.ts';
import { chooseCounterpart, TrialBar } from '../../components/trial-bar.tsx';
import { TrialColumns } from '../../components/trial-view.tsx';
import { changeQuery, useQuery } from '../shell/address.ts';
import { type Paged, path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { trialsAddress } from './use-run.ts';

export function TrialPage({ id, position }: { id: string; position: string }) {
  const query = useQuery();
  const filter = trialFilterIn(query);
  const trialPath = (target: string | number) => path`/runs/${id}/trials/${target}`;
  const open = useApi<ReportedTrial & { others: Trial[] }>(trialPath(position), { keep: true });
  const beside = chooseCounterpart(open.data?.others ?? [], query.get('beside') ?? undefined);
  const second = useApi<ReportedTrial>(beside ? trialPath(beside.position) : null);
  const around = { ...filter, around: position, limit: 3 };
  const nearby = useApi<Paged<Trial>>(open.data ? trialsAddress(id, around) : null, { keep: true }).data;
  const indexInPage = nearby?.items.findIndex((trial) => trial.position === Number(position)) ?? -1;

  function step(by: number) {
    const next = nearby?.items[indexInPage + by];
    if (!next) return;
    navigate(trialPath(next.position) + location.search, { replace: true });
    scrollTo(0, 0);
  }

  return (
    <Page
      title={open.data?.trial.case ?? 'Trial'}
      trail={[
        ['Runs', '/runs'],
        [id, path`/runs/${id}`],
        ['Trials', trialsAddress(id, filter)],
      ]}
    >
      <Loaded query={open.error ? { ...open, data: undefined } : open}>
        {(first) => (
          <div className="stack" data-stale={open.isLoading || undefined}>
            <TrialBar
              trial={first.trial}
              heading="h1"
              index={nearby && indexInPage >= 0 ? nearby.offset + indexInPage : -1}
              total={nearby?.total ?? 0}
              onStep={step}
              others={first.others}
              beside={beside}
              onBeside={(defense) => changeQuery({ beside: defense })}
            />
            <h2 className="visually-hidden">Traces</h2>
            {beside ? (
              <Loaded query={second}>{(other) => <TrialColumns trials={[first, other]} />}</Loaded>
            ) : (
              <TrialColumns trials={[first]} />
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
