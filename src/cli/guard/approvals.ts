import { type Approval, Approvals, cannotAnswerError } from '../../sessions/index.ts';
import { MantletError, plural, spellingHint } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { PROGRAM, print, printableText, printJson } from '../terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';
import { hookHomeHint } from './hook/home-hint.ts';
import { renderApproval } from './render/approval.ts';

type Flags = HomeFlag & { json?: boolean; session?: boolean };

const ANSWERS = { approve: 'approved', refuse: 'refused' } as const;
const ACTIONS = ['list', 'answered', 'show', ...Object.keys(ANSWERS)];

/** Finds every approval before any is answered, so that a typo in one id changes nothing. */
async function find(approvals: Approvals, ids: string[], location: string): Promise<Approval[]> {
  if (ids.length === 0)
    throw new MantletError('Name an approval by its id.', { hint: `${PROGRAM} approvals lists them.` });
  const found: Approval[] = [];
  for (const id of ids) {
    const approval = await approvals.get(id.trim().toLowerCase());
    if (!approval)
      throw new MantletError(`There is no approval "${id}" in ${location}.`, {
        hint: 'Check the id, and give the state folder of the hook, proxy or server with --home. If it uses MANTLET_DATABASE_URL, set the same one.',
      });
    found.push(approval);
  }
  return found;
}

export function run([action = 'list', ...ids]: string[], flags: Flags): Promise<number> {
  if (!ACTIONS.includes(action))
    throw new MantletError(`Unknown action "${action}".`, { hint: spellingHint(action, ACTIONS) });
  if (flags.session && action !== 'approve')
    throw new MantletError('--session is only for approve.', { hint: 'Run: approvals approve ID --session' });
  return withStore(flags, async (store, home) => {
    const approvals = new Approvals(store);
    const list = action === 'list' ? 'pending' : action === 'answered' && action;
    const chosen = list ? await approvals.list(list) : await find(approvals, ids, store.location);
    const state = ANSWERS[action as keyof typeof ANSWERS];
    for (const asked of chosen) {
      const approval =
        (state && (await approvals.answer(asked.id, state, { forSession: flags.session }))) ?? asked;
      if (state && (approval.state !== state || approval.hasSessionEnded)) throw cannotAnswerError(approval);
      const extent = flags.session
        ? ' The same operation and target are allowed for the rest of the session.'
        : '';
      const next = state === 'approved' ? `${extent} Have the agent try it again.` : '';
      if (flags.json) await printJson(approval);
      else if (state) await print(`${approval.id} ${state}: ${printableText(approval.tool)}.${next}`);
      else await print(...renderApproval(approval), '');
    }
    if (list && !flags.json) {
      const homeFlag = flags.home ? ' --home FOLDER' : '';
      const hint = `Answer with: ${PROGRAM} approvals approve|refuse ID${homeFlag}`;
      const none = list === 'pending' ? 'Nothing is waiting' : 'No answer can be reversed';
      const nothing = [`${none} in ${store.location}.`, ...hookHomeHint(home)].map(printableText);
      await print(...(chosen.length > 0 ? [hint] : nothing));
      const answered = list === 'pending' ? (await approvals.list('answered')).length : 0;
      if (answered > 0)
        await print(
          `${plural(answered, 'answer')} can still be reversed: ${PROGRAM} approvals answered${homeFlag}`,
        );
    }
    return EXIT.done;
  });
}
