import { keepDaysSchema } from '../../config/index.ts';
import {
  type Entry,
  exportTranscript,
  type JournalStore,
  journalIn,
  retentionIn,
  type SessionRecord,
} from '../../sessions/index.ts';
import type { Store } from '../../store/index.ts';
import { abbreviate, MantletError, plural, suggest } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { given } from '../flags.ts';
import { renderTable } from '../table.ts';
import { colors, PROGRAM, print, printJson, safe } from '../terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';
import { environmentOf } from '../working-folder.ts';
import { keyOf } from './live-setup.ts';
import { shortTime } from './render/approval.ts';
import { renderDecision, renderFinding } from './render/decision.ts';

type Flags = HomeFlag & { json?: boolean; olderThan?: string };

const ACTIONS = ['list', 'show', 'export', 'delete'];

async function find(journal: JournalStore, id: string): Promise<SessionRecord> {
  const [session, other] =
    id === 'latest' ? await journal.sessions({ limit: 1 }) : await journal.findSessions(id);
  if (session && !other) return session;
  throw new MantletError(
    session ? `"${id}" is the start of several sessions' ids.` : `There is no session "${id}".`,
    {
      hint: `${PROGRAM} sessions lists them. Is --home or MANTLET_HOME right?`,
    },
  );
}

function renderEntry(entry: Entry): string[] {
  if (entry.type === 'call')
    return renderDecision(`${entry.tool} ${abbreviate(JSON.stringify(entry.args), 100)}`, entry.decision);
  if (entry.type === 'unguarded') return [`  ${colors.yellow('unseen')} ${safe(entry.what)}`];
  if (entry.type !== 'content') return [];
  return entry.findings.flatMap((finding) => renderFinding(entry.tool ?? entry.source, finding));
}

function renderList(sessions: SessionRecord[], place: string): string[] {
  const rows = sessions.map(({ id, channel, name = '', activeAt }) => [
    id,
    channel,
    shortTime(activeAt),
    abbreviate(name, 40),
  ]);
  return renderTable({
    title: `Sessions in ${place}`,
    labels: 4,
    header: ['Session', 'Through', 'Last active', 'Name'],
    rows,
  });
}

async function deleteSessions(store: Store, home: string, ids: string[], flags: Flags): Promise<number> {
  const journal = journalIn(store);
  const { olderThan, json } = flags;
  if (ids.length > 0 === (olderThan !== undefined))
    throw new MantletError('Say which sessions to delete.', {
      hint: 'Give either their ids or --older-than DAYS.',
    });
  const days = olderThan === undefined ? 0 : given('--older-than', keepDaysSchema, olderThan);
  const sessions =
    ids.length > 0
      ? await Promise.all(ids.map((id) => find(journal, id)))
      : (await journal.sessions()).filter(({ activeAt }) => activeAt < Date.now() - days * 86_400_000);
  const deleted = sessions.map(({ id }) => id);
  // An open session holds all that it read, unredacted, and its next step would store it again.
  const state = await store.openState(keyOf({ store, home, environment: await environmentOf(flags) }));
  for (const id of deleted) await state.closeSession(id);
  await retentionIn(store).remove(deleted);
  await (json ? printJson({ deleted }) : print(`Deleted ${plural(deleted.length, 'session')}.`));
  return EXIT.done;
}

export function run([action = 'list', ...ids]: string[], flags: Flags): Promise<number> {
  if (!ACTIONS.includes(action))
    throw new MantletError(`Unknown action "${action}".`, { hint: suggest(action, ACTIONS) });
  if (action === 'delete') return withStore(flags, (store, home) => deleteSessions(store, home, ids, flags));
  return withStore(flags, async (store) => {
    const { place } = store;
    const journal = journalIn(store);
    const named = action === 'show' && ids.length === 0 ? ['latest'] : ids;
    const sessions =
      named.length > 0 ? await Promise.all(named.map((id) => find(journal, id))) : await journal.sessions();
    if (action === 'list' && !flags.json) await print(...renderList(sessions, place));
    for (const session of action === 'export' && named.length === 0 ? sessions.toReversed() : sessions) {
      if (action === 'export') await printJson(await exportTranscript(journal, session));
      else if (action === 'show') {
        const entries = (await journal.entries({ sessionId: session.id })).map(({ entry }) => entry);
        await (flags.json
          ? printJson({ ...session, entries })
          : print(colors.bold(session.id), ...entries.flatMap(renderEntry)));
      } else if (flags.json) await printJson(session);
    }
    return EXIT.done;
  });
}
