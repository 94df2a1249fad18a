import { useState } from 'react';
import type { Approval } from '../../../src/sessions/index.ts';
import { plural } from '../../../src/util/index.ts';
import { PageHeader } from '../../components/page-header.tsx';
import { Section } from '../../components/section.tsx';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { ApprovalCard } from './approval-card.tsx';
import { DecisionFeed } from './decision-feed.tsx';
import { useApprovals } from './use-approvals.ts';
import './live.css';

/** A card stays where it is once it is answered, so that no other slides under the pointer to be approved by mistake. */
function PendingApprovals({ approvals, total }: { approvals: Approval[]; total: number }) {
  const [cards, setCards] = useState(approvals);
  const isAmong = (list: Approval[], { id }: Approval) => list.some((other) => other.id === id);
  const added = approvals.filter((approval) => !isAmong(cards, approval));
  if (added.length > 0) setCards([...cards, ...added]);
  if (cards.length === 0) return <p className="empty card muted">Nothing is waiting for you.</p>;
  return (
    <>
      {cards.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} isListed={isAmong(approvals, approval)} />
      ))}
      {total > approvals.length && (
        <p className="muted">
          {plural(total - approvals.length, 'more call')} will be shown as you answer these.
        </p>
      )}
      {cards.length > approvals.length && (
        <p>
          <button type="button" onClick={() => setCards(approvals)}>
            Clear the answered ones
          </button>
        </p>
      )}
    </>
  );
}

export function LivePage() {
  return (
    <Page title="Live guard">
      <PageHeader title="Live guard" />
      <div className="halves">
        <Section
          id="waiting"
          title="Held for you"
          about="Approving runs nothing. It lets the call through when the agent tries again."
        >
          <Loaded query={useApprovals()}>{(found) => <PendingApprovals {...found} />}</Loaded>
        </Section>
        <Section
          id="decisions"
          title="Decisions"
          about="From coding agents' hooks, the proxy, the gateway and the API, as they happen."
        >
          <DecisionFeed />
        </Section>
      </div>
    </Page>
  );
}
