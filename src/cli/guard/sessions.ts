import { keepDaysSchema } from '../../config/index.ts';
import type { Finding } from '../../guard/index.ts';
import {
  Approvals,
  deleteSessions,
  eventToJson,
  exportTranscript,
  JournalStore,
  type RecordedEvent,
  type SessionRecord,
} from '../../sessions/index.ts';
import { type Store, storeKeyOf } from '../../store/index.ts';
import { abbreviate, MantletError, plural, spellingHint } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { colors, PROGRAM, print, printableText, printJson, renderTable } from '../terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';
import { environmentOf } from '../working-folder.ts';
import { hookHomeHint } from './hook/home-hint.ts';
import { shortTime } from './render/approval.ts';
import { renderDecision, renderFinding } from './render/decision.ts';

type Flags = HomeFlag & { json?: boolean; olderThan?: string };

const ACTIONS = ['list', 'show', 'export', 'delete'];

async function find(journal: JournalStore, id: string): Promise<SessionRecord> {
  const [session, other] = await journal.sessions(id === 'latest' ? { limit: 1 } : { prefix: id });
  if (session && !other) return session;
  const message = session ? `"${id}" is the start of several sessions' ids.` : `There is no session "${id}".`;
  throw new MantletError(message, { hint: `${PROGRAM} sessions lists them. Check --home or MANTLET_HOME.` });
}

function renderEvent(event: RecordedEvent): string[] {
  if (event.event === 'tool_call')
    return renderDecision(`${event.tool} ${abbreviate(JSON.stringify(event.args), 100)}`, event.ruling);
  if (event.event === 'unguarded') return [`  ${colors.yellow('unseen')} ${printableText(event.what)}`];
  if (event.event !== 'context') return [];
  const findings: Finding[] = event.findings ?? [];
  return findings.flatMap((finding) => renderFinding(event.name ?? event.source, finding));
}

function renderList(sessions: SessionRecord[], location: string): string[] {
  const header = ['Session', 'Through', 'Last active', 'Name'];
  const rows = sessions.map(({ id, channel, name = '', activeAt }) => [
    id,
    channel,
    shortTime(activeAt),
    abbreviate(name, 40),
  ]);
  return renderTable({ title: `Sessions in ${location}`, labels: 4, header, rows });
}

async function runDelete(store: Store, home: string, ids: string[], flags: Flags): Promise<number> {
  const journal = new JournalStore(store);
  const { olderThan, json } = flags;
  if (ids.length > 0 === (olderThan !== undefined))
    throw new MantletError('Say which sessions to delete.', {
      hint: 'Give either their ids or --older-than DAYS.',
    });
  const days = olderThan === undefined ? 0 : validateFlag('--older-than', keepDaysSchema, olderThan);
  const sessions =
    ids.length > 0
      ? await Promise.all(ids.map((id) => find(journal, id)))
      : (await journal.sessions()).filter(({ activeAt }) => activeAt < Date.now() - days * 86_400_000);
  const deleted = sessions.map(({ id }) => id);
  // An open session holds everything that it read, unredacted, and its next step would store it again.
  const state = await store.openState(storeKeyOf({ store, home, environment: await environmentOf(flags) }));
  for (const id of deleted) await state.closeSession(id);
  await new Approvals(store).endWithSessions(deleted);
  await deleteSessions(store, deleted);
  await (json ? printJson({ deleted }) : print(`Deleted ${plural(deleted.length, 'session')}.`));
  return EXIT.done;
}

export function run([action = 'list', ...ids]: string[], flags: Flags): Promise<number> {
  if (!ACTIONS.includes(action))
    throw new MantletError(`Unknown action "${action}".`, { hint: spellingHint(action, ACTIONS) });
  if (action === 'delete') return withStore(flags, (store, home) => runDelete(store, home, ids, flags));
  return withStore(flags, async (store, home) => {
    const journal = new JournalStore(store);
    const named = action === 'show' && ids.length === 0 ? ['latest'] : ids;
    const sessions =
      named.length > 0 ? await Promise.all(named.map((id) => find(journal, id))) : await journal.sessions();
    if (action === 'list' && !flags.json)
      await print(...renderList(sessions, store.location), ...hookHomeHint(home).map(printableText));
    for (const session of action === 'export' && named.length === 0 ? sessions.toReversed() : sessions) {
      if (action === 'export') await printJson(await exportTranscript(journal, session));
      else if (action === 'show') {
        const events = (await journal.events({ sessionId: session.id })).map(({ event }) => event);
        await (flags.json
          ? printJson({ ...session, entries: events.map(eventToJson) })
          : print(colors.bold(session.id), ...events.flatMap(renderEvent)));
      } else if (flags.json) await printJson(session);
    }
    return EXIT.done;
  });
}
