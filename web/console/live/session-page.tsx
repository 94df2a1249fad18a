import type { SessionRecord, TraceEvent } from '../../../src/sessions/index.ts';
import { Facts } from '../../components/facts.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Section } from '../../components/section.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { When } from '../../components/when.tsx';
import { queryOf } from '../../lib/query.ts';
import { useQuery } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { ApprovalCards, LinkedApproval, useKeptCards } from './approval-list.tsx';
import { TraceCard } from './trace-card.tsx';
import { type ApprovalPage, CHANNEL_NAMES, POLL_INTERVAL_MS } from './use-approvals.ts';

/** Those that wait or can be reversed, and the one that the address names. */
function SessionApprovals({ id, linkedId }: { id: string; linkedId: string | null }) {
  const { data } = useApi<ApprovalPage>(path`/approvals?state=open&limit=50&sessionId=${id}`, {
    every: POLL_INTERVAL_MS,
  });
  const listed = (data?.approvals ?? []).filter((approval) => approval.id !== linkedId);
  const [cards] = useKeptCards(listed);
  if (cards.length === 0 && !linkedId) return null;
  return (
    <div className="session-approvals">
      <Section
        id="approvals"
        title="Approvals"
        about="An answer can be reversed until it is used or expires."
      >
        {linkedId && <LinkedApproval id={linkedId} />}
        <ApprovalCards cards={cards} listed={listed} />
      </Section>
    </div>
  );
}

export function SessionPage({ id }: { id: string }) {
  const query = useQuery();
  const linkedId = query.get('approval');
  const selection = queryOf({
    decision: query.get('decision') ?? undefined,
    approval: linkedId ?? undefined,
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
            <SessionApprovals key={linkedId} id={id} linkedId={linkedId} />
            <TraceCard trace={trace} seq={seq} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
