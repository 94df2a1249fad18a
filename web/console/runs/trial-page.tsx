import { navigate } from 'wouter/use-browser-location';
import { type ReportedTrial, type Trial, trialFilterIn } from '../../../src/bench/index.ts';
import { chooseBeside, TrialBar } from '../../components/trial-bar.tsx';
import { TrialColumns } from '../../components/trial-view.tsx';
import { changeQuery, useQuery } from '../shell/address.ts';
import { type Paged, path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { trialsAddress } from './use-run.ts';

export function TrialPage({ id, position }: { id: string; position: string }) {
  const query = useQuery();
  const filter = trialFilterIn(query);
  const at = (place: string | number) => path`/runs/${id}/trials/${place}`;
  const open = useApi<ReportedTrial & { others: Trial[] }>(at(position), { keep: true });
  const beside = chooseBeside(open.data?.others ?? [], query.get('beside') ?? undefined);
  const second = useApi<ReportedTrial>(beside ? at(beside.position) : null);
  const around = { ...filter, around: position, limit: 3 };
  const near = useApi<Paged<Trial>>(open.data ? trialsAddress(id, around) : null, { keep: true }).data;
  const place = near?.items.findIndex((each) => each.position === Number(position)) ?? -1;

  function step(by: number) {
    const next = near?.items[place + by];
    if (!next) return;
    navigate(at(next.position) + location.search, { replace: true });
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
              index={near && place >= 0 ? near.offset + place : -1}
              total={near?.total ?? 0}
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
