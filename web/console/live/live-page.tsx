import { useState } from 'react';
import { Redirect } from 'wouter';
import type { Approval } from '../../../src/sessions/index.ts';
import { plural } from '../../../src/util/index.ts';
import { PageHeader } from '../../components/page-header.tsx';
import { Section } from '../../components/section.tsx';
import { integerParameter } from '../../lib/query.ts';
import { useQuery } from '../shell/address.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { ApprovalCards, findIn, LinkedApproval, useKeptCards } from './approval-list.tsx';
import { DecisionFeed } from './decision-feed.tsx';
import { type ApprovalPage, POLL_INTERVAL_MS, useApprovals } from './use-approvals.ts';
import './live.css';

const ANSWERED_PER_PAGE = 10;

/** `isShown` says which approvals already have a card on the page. */
function AnsweredApprovals({ isShown }: { isShown(approval: Approval): boolean }) {
  const [limit, setLimit] = useState(ANSWERED_PER_PAGE);
  const route = `/approvals?state=answered&limit=${limit}`;
  const { data } = useApi<ApprovalPage>(route, { every: 2 * POLL_INTERVAL_MS, keep: true });
  const { approvals = [], total = 0 } = data ?? {};
  const listed = approvals.filter((approval) => !isShown(approval));
  const cards = useKeptCards(listed)[0].filter((approval) => !isShown(approval));
  if (cards.length === 0 && total <= limit) return null;
  return (
    <Section id="answered" title="Answered" about="An answer can be reversed until it is used or expires.">
      <ApprovalCards cards={cards} listed={listed} />
      {total > limit && (
        <p>
          <button type="button" onClick={() => setLimit(limit + ANSWERED_PER_PAGE)}>
            Show earlier answers
          </button>
        </p>
      )}
    </Section>
  );
}

function OpenApprovals({ approvals, total, linkedId }: ApprovalPage & { linkedId: string | null }) {
  const listed = approvals.filter(({ id }) => id !== linkedId);
  const [cards, clear] = useKeptCards(listed);
  return (
    <>
      {linkedId && <LinkedApproval id={linkedId} />}
      {cards.length === 0 && !linkedId && <p className="empty card muted">Nothing is waiting for you.</p>}
      <ApprovalCards cards={cards} listed={listed} />
      {total > approvals.length && (
        <p className="muted">
          {plural(total - approvals.length, 'more call')} will be shown as you answer these.
        </p>
      )}
      {cards.length > listed.length && (
        <p>
          <button type="button" onClick={clear}>
            Clear the answered ones
          </button>
        </p>
      )}
      <AnsweredApprovals isShown={({ id }) => id === linkedId || findIn(cards, id) !== undefined} />
    </>
  );
}

/** A webhook links to a decision by its position, because a session's id must not leave the server. */
function LinkedDecision({ position }: { position: number }) {
  const route = `/decisions?after=${position - 1}&before=${position + 1}`;
  return (
    <Loaded query={useApi<{ decisions: { sessionId: string }[] }>(route)}>
      {({ decisions: [found] }) =>
        found ? (
          <Redirect replace to={path`/sessions/${found.sessionId}?decision=${position}`} />
        ) : (
          <p className="empty card muted">The decision that this link names is no longer stored.</p>
        )
      }
    </Loaded>
  );
}

export function LivePage() {
  const query = useQuery();
  const linkedId = query.get('approval');
  const position = integerParameter(query, 'decision');
  return (
    <Page title="Live guard">
      <PageHeader title="Live guard" />
      {position ? <LinkedDecision position={position} /> : null}
      <div className="halves">
        <Section
          id="waiting"
          title="Held for you"
          about="Approving lets the call through: at once if the agent is waiting, or else when it tries again."
        >
          <Loaded query={useApprovals()}>
            {(found) => <OpenApprovals key={linkedId} {...found} linkedId={linkedId} />}
          </Loaded>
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
