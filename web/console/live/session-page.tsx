import type { SessionRecord, TraceEvent } from '../../../src/sessions/index.ts';
import { Facts } from '../../components/facts.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { queryOf } from '../../lib/query.ts';
import { useQuery } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { TraceCard } from './trace-card.tsx';
import { CHANNEL_NAMES, POLL_INTERVAL_MS } from './use-approvals.ts';

export function SessionPage({ id }: { id: string }) {
  const query = useQuery();
  const selection = queryOf({
    decision: query.get('decision') ?? undefined,
    approval: query.get('approval') ?? undefined,
  });
  const found = useApi<{ session: SessionRecord; trace: TraceEvent[]; seq?: number }>(
    path`/sessions/${id}/trace` + selection,
    { every: 3 * POLL_INTERVAL_MS },
  );
  return (
    <Page title="Session" trail={[['Live guard', '/live']]}>
      <Loaded query={found}>
        {({ session: { name, channel, mode, task, workspace, startedAt }, trace, seq }) => (
          <>
            <PageHeader
              title={
                <>
                  Session{' '}
                  <code>
                    <UntrustedText text={name ?? id.slice(0, 8)} />
                  </code>
                </>
              }
            >
              <Facts
                of={{
                  Through: CHANNEL_NAMES[channel],
                  Project: workspace ? <UntrustedText text={workspace} /> : null,
                  Mode: mode,
                  Started: <When time={startedAt} />,
                  Task: task === 'unseen' ? 'not seen by the guard' : null,
                  Secrets: 'redacted',
                }}
              />
            </PageHeader>
            <TraceCard trace={trace} seq={seq} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
