import { type Approval, type ApprovalRequests, approvalsIn, unanswerable } from '../../sessions/index.ts';
import { MantletError, suggest } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { PROGRAM, print, printJson, safe } from '../terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';
import { renderApproval } from './render/approval.ts';

const ANSWERS = { approve: 'approved', refuse: 'refused' } as const;
const ACTIONS = ['list', 'show', ...Object.keys(ANSWERS)];

/** Finds them all before any is answered, so that a slip in one id changes nothing. */
async function find(approvals: ApprovalRequests, ids: string[], place: string): Promise<Approval[]> {
  if (ids.length === 0)
    throw new MantletError('Name an approval by its id.', { hint: `${PROGRAM} approvals lists them.` });
  const found: Approval[] = [];
  for (const id of ids) {
    const approval = await approvals.get(id.trim().toLowerCase());
    if (!approval)
      throw new MantletError(`There is no approval "${id}" in ${place}.`, {
        hint: "Check the id, and give the proxy's or server's state folder with --home. MANTLET_DATABASE_URL must be as it is there.",
      });
    found.push(approval);
  }
  return found;
}

export function run(
  [action = 'list', ...ids]: string[],
  flags: HomeFlag & { json?: boolean },
): Promise<number> {
  if (!ACTIONS.includes(action))
    throw new MantletError(`Unknown action "${action}".`, { hint: suggest(action, ACTIONS) });
  return withStore(flags, async (store) => {
    const { place } = store;
    const approvals = approvalsIn(store);
    const chosen = action === 'list' ? await approvals.pending() : await find(approvals, ids, place);
    const state = ANSWERS[action as keyof typeof ANSWERS];
    for (const asked of chosen) {
      const approval = (state && (await approvals.answer(asked.id, state))) ?? asked;
      if (state && approval.state !== state) throw unanswerable(approval);
      if (flags.json) await printJson(approval);
      else if (!state) await print(...renderApproval(approval), '');
      else
        await print(
          `${approval.id} ${state}: ${safe(approval.tool)}.${state === 'approved' ? ' Have the agent try it again.' : ''}`,
        );
    }
    if (action === 'list' && !flags.json) {
      const where = flags.home ? ' --home FOLDER' : '';
      await print(
        chosen.length > 0
          ? `Answer with: ${PROGRAM} approvals approve|refuse ID${where}`
          : `Nothing is waiting in ${safe(place)}.`,
      );
    }
    return EXIT.done;
  });
}
