import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Environment, findFiles, listFolder } from '../../util/files/index.ts';
import { MantletError, oneLineMessage } from '../../util/index.ts';
import { openAnyLogFile } from './log-files.ts';
import type { SessionLog } from './log-format.ts';
import { groupLogs, type LoggedSession, type ReportProblem } from './logged-session.ts';
import { openCodeLogs } from './opencode/format.ts';

interface HistorySource {
  name: string;
  /** The client's own variable for its folder. */
  variable: string;
  /** The folder, given that variable's value if it is set. */
  folder(moved: string | undefined): string;
  files(folder: string, find: (folder: string, name: RegExp) => string[], environment: Environment): string[];
  /** The default reads a file as one log. */
  open?(file: string): Promise<SessionLog[]>;
}

const SOURCES = {
  'claude-code': {
    name: 'Claude Code',
    variable: 'CLAUDE_CONFIG_DIR',
    folder: (moved = join(homedir(), '.claude')) => resolve(moved, 'projects'),
    // Other folders there have JSON Lines too, such as a workflow's journal.
    files: (folder, find) => find(folder, /^(?:agent-.*|[\da-f]{8}-[\da-f-]{27})\.jsonl$/i),
  },
  codex: {
    name: 'Codex',
    variable: 'CODEX_HOME',
    folder: (moved = join(homedir(), '.codex')) => resolve(moved),
    files: (folder, find) =>
      ['sessions', 'archived_sessions'].flatMap((name) =>
        find(join(folder, name), /^rollout-.*\.jsonl(?:\.zst)?$/),
      ),
  },
  gemini: {
    name: 'Gemini CLI',
    variable: 'GEMINI_CLI_HOME',
    folder: (moved = homedir()) => resolve(moved, '.gemini', 'tmp'),
    files: (folder, find) =>
      listFolder(folder).flatMap((project) => find(join(folder, project, 'chats'), /\.jsonl?$/)),
  },
  copilot: {
    name: 'Copilot CLI',
    variable: 'COPILOT_HOME',
    folder: (moved = join(homedir(), '.copilot')) => resolve(moved, 'session-state'),
    // Early versions had a file for each session, and later ones have a folder.
    files: (folder, find) => find(folder, /^(?:events|[\da-f-]{36})\.jsonl$/),
  },
  opencode: {
    name: 'OpenCode',
    variable: 'XDG_DATA_HOME',
    folder: (moved = join(homedir(), '.local', 'share')) => resolve(moved, 'opencode'),
    files: (folder, _find, { OPENCODE_DB }) =>
      (OPENCODE_DB ? [OPENCODE_DB] : listFolder(folder).filter((name) => /^opencode.*\.db$/.test(name))).map(
        (name) => resolve(folder, name),
      ),
    open: openCodeLogs,
  },
} satisfies Record<string, HistorySource>;

export type HistoryClient = keyof typeof SOURCES;
export const HISTORY_CLIENTS = Object.keys(SOURCES) as [HistoryClient, ...HistoryClient[]];

export interface History {
  /** The client's, as its makers write it. */
  name: string;
  folder: string;
  /** The variable that would name another folder. */
  variable: string;
  /** The one that was last active comes first. */
  sessions: LoggedSession[];
}

async function openOneLog(file: string): Promise<SessionLog[]> {
  const log = await openAnyLogFile(file);
  if (log) return log === 'empty' ? [] : [log];
  throw new MantletError(`${file}: not a session log that this version of Mantlet knows.`);
}

/** Finds the sessions that a client has logged for this user. It reads only the first rows of each log. */
export async function findHistory(
  client: HistoryClient,
  environment: Environment,
  report: ReportProblem,
): Promise<History> {
  const { name, variable, open = openOneLog, ...source }: HistorySource = SOURCES[client];
  const folder = source.folder(environment[variable] || undefined);
  function onError(error: unknown): void {
    const { code, path } = error as NodeJS.ErrnoException;
    if (code !== 'ENOENT' && code !== 'ENOTDIR') report(`${path}: the folder could not be listed (${code}).`);
  }
  const logs: SessionLog[][] = [];
  for (const file of source.files(
    folder,
    (within, pattern) => findFiles(within, pattern, onError),
    environment,
  )) {
    try {
      logs.push(await open(file));
    } catch (error) {
      report(
        error instanceof MantletError
          ? error.shortMessage
          : `${file}: it could not be read (${oneLineMessage(error)}).`,
      );
    }
  }
  // A sub-agent whose session is gone cannot be judged as it would have been, since the user's words are lost.
  const sessions = groupLogs(logs.flat())
    .filter(({ log }) => log.parentId === undefined)
    .sort((a, b) => b.log.modifiedAt - a.log.modifiedAt);
  return { name, folder, variable, sessions };
}
