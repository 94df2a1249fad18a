import { exportTranscript } from '../../adapters/live/export-transcript.ts';
import type { Entry, JournalStore, SessionRecord } from '../../adapters/live/records.ts';
import { MantletError } from '../../core/errors.ts';
import { abbreviate } from '../../core/text.ts';
import { suggest } from '../../core/validate.ts';
import { EXIT } from '../exit-codes.ts';
import { shortTime } from '../render/approval.ts';
import { renderDecision, renderFinding } from '../render/decision.ts';
import { renderTable } from '../render/table.ts';
import { colors, PROGRAM, print, printJson, safe } from '../render/terminal.ts';
import { type HomeFlag, withStore } from '../with-store.ts';

const ACTIONS = ['list', 'show', 'export'];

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

export function run(
  [action = 'list', ...ids]: string[],
  flags: HomeFlag & { json?: boolean },
): Promise<number> {
  if (!ACTIONS.includes(action))
    throw new MantletError(`Unknown action "${action}".`, { hint: suggest(action, ACTIONS) });
  return withStore(flags, async ({ journal, place }) => {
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
