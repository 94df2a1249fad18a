import { useState } from 'react';
import type { Approval } from '../../../src/sessions/index.ts';
import { path, useApi } from '../shell/api.ts';
import { Loaded } from '../shell/loaded.tsx';
import { ApprovalCard } from './approval-card.tsx';

export const findIn = (list: Approval[], id: string): Approval | undefined =>
  list.find((approval) => approval.id === id);

/**
 * Every approval that has been listed since the page was opened. A card stays where it is once it is answered, so that
 * no other slides under the pointer to be approved by mistake.
 */
export function useKeptCards(listed: Approval[]): [cards: Approval[], clear: () => void] {
  const [cards, setCards] = useState(listed);
  const added = listed.filter(({ id }) => !findIn(cards, id));
  if (added.length > 0) setCards([...cards, ...added]);
  return [cards, () => setCards(listed)];
}

export function ApprovalCards({ cards, listed }: { cards: Approval[]; listed: Approval[] }) {
  return cards.map((card) => {
    const current = findIn(listed, card.id);
    return <ApprovalCard key={card.id} approval={current ?? card} isListed={current !== undefined} />;
  });
}

/** The approval that a link names, in whatever state it is. */
export function LinkedApproval({ id }: { id: string }) {
  return (
    <Loaded query={useApi<Approval>(path`/approvals/${id}`)}>
      {(approval) => <ApprovalCard approval={approval} isListed={false} />}
    </Loaded>
  );
}
