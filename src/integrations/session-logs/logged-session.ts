import { resolve } from 'node:path';
import { copyArguments } from '../../sessions/index.ts';
import { groupBy, oneLineMessage, sha256, toJsonText } from '../../util/index.ts';
import { openLogFile } from './log-files.ts';
import { type LogItem, type LogReader, type LogRow, type SessionLog, timeOfRow } from './log-format.ts';

export interface LoggedSession {
  log: SessionLog;
  subagents: SessionLog[];
}

export type ReportProblem = (message: string) => void;

/** Gives each sub-agent's log to the session that it descends from. One whose session is missing stands alone. */
export function groupLogs(logs: SessionLog[]): LoggedSession[] {
  // A resumed session's log may begin with rows that have the earlier session's id, but its name has its own.
  const isNamedForId = ({ file, id }: SessionLog): number => Number(file.includes(id));
  const byId = new Map(
    logs.toSorted((a, b) => isNamedForId(a) - isNamedForId(b)).map((log) => [log.id, log]),
  );
  function rootOf(log: SessionLog): SessionLog {
    const line = new Set([log]);
    for (const { parentId = '' } of line) line.add(byId.get(parentId) ?? log);
    return [...line].at(-1) ?? log;
  }
  return [...groupBy(logs, rootOf)].map(([log, all]) => ({
    log,
    subagents: all.filter((other) => other !== log),
  }));
}

/** The sessions of these logs, each with the logs of its sub-agents, whether or not they were given. */
export function withSubagentLogs(given: SessionLog[]): LoggedSession[] {
  const files = new Set(given.map(({ file }) => resolve(file)));
  const found: SessionLog[] = [];
  for (const log of given)
    for (const file of log.format.subagentLogs?.(log.file, log) ?? []) {
      if (files.has(resolve(file))) continue;
      files.add(resolve(file));
      // Most of these belong to other sessions, so one that cannot be read is no error here.
      const other = openLogFile(file);
      if (typeof other === 'object' && other.parentId !== undefined) found.push(other);
    }
  const isGiven = new Set(given);
  return groupLogs([...given, ...found]).filter(({ log, subagents }) =>
    [log, ...subagents].some((part) => isGiven.has(part)),
  );
}

/** A position in one log. It opens the log only when its first row is due, since a session may have hundreds. */
class LogCursor {
  /** Of the next row. A row without a time, or with an earlier one, keeps its place in its log. */
  time: number;
  isDone = false;
  private next: LogRow | undefined;
  private readonly reader: LogReader;
  private readonly rows: AsyncGenerator<LogRow>;

  constructor(
    readonly log: SessionLog,
    private readonly report: ReportProblem,
  ) {
    this.time = log.startedAt;
    this.reader = log.format.createReader();
    this.rows = this.readRows();
  }

  /** Gives the items of the next row, and moves on. */
  async advance(): Promise<LogItem[]> {
    const items = this.next ? this.itemsOf(this.next) : [];
    this.next = (await this.rows.next()).value;
    this.isDone = this.next === undefined;
    if (this.next && 'row' in this.next)
      this.time = Math.max(this.time, timeOfRow(this.log.format, this.next.row));
    return this.isDone ? items.concat(this.reader.end()) : items;
  }

  async close(): Promise<void> {
    await this.rows.return(undefined);
  }

  private itemsOf(next: LogRow): LogItem[] {
    if ('problem' in next) this.report(`${next.place}: ${next.problem}, so it was skipped.`);
    const items = 'row' in next ? this.reader.read(next.row) : [];
    for (const item of items)
      if (item.kind === 'malformed')
        this.report(`${next.place}: ${item.problem}, so it was read as untrusted text.`);
    return items;
  }

  private async *readRows(): AsyncGenerator<LogRow> {
    try {
      yield* this.log.rows();
    } catch (error) {
      this.report(`${this.log.file}: the rest could not be read (${oneLineMessage(error)}).`);
    }
  }
}

/** Some model servers number the calls of each reply anew, so only a long id is unique. */
const MIN_UNIQUE_ID_LENGTH = 16;

export const isUniqueCallId = (id = ''): boolean => id.length >= MIN_UNIQUE_ID_LENGTH;

/** Finds what a client has logged twice, as when a sub-agent's log repeats its parent's calls and instruction files. */
class Repeats {
  private readonly firstLogs = new Map<string, SessionLog>();
  /** By log: the calls that were left out, and whose results must be too. */
  private readonly repeatedCalls = new Map<SessionLog, Set<unknown>>();

  includes(item: LogItem, log: SessionLog): boolean {
    const repeated = this.repeatedCalls.get(log) ?? new Set();
    this.repeatedCalls.set(log, repeated);
    if (item.kind === 'call') {
      const { id, tool, args } = item.call;
      const first = this.firstLogOf(sha256(toJsonText([id, tool, copyArguments(args)])), log);
      const isRepeat = first !== undefined && (first !== log || isUniqueCallId(id));
      repeated[isRepeat ? 'add' : 'delete'](id);
      return isRepeat;
    }
    if (item.kind !== 'content') return false;
    const { source, callId, content } = item.input;
    if (source === 'tool') return repeated.has(callId);
    return (
      source === 'retrieved' &&
      typeof content === 'string' &&
      this.firstLogOf(sha256(content), log) !== undefined
    );
  }

  private firstLogOf(digest: string, log: SessionLog): SessionLog | undefined {
    const first = this.firstLogs.get(digest);
    if (!first) this.firstLogs.set(digest, log);
    return first;
  }
}

/** Yields what a session and its sub-agents read and did, in the order of time. A bad line or log stops nothing. */
export async function* readLoggedSession(
  { log, subagents }: LoggedSession,
  report: ReportProblem,
): AsyncGenerator<LogItem & { time: number }> {
  let cursors = [log, ...subagents].map((part) => new LogCursor(part, report));
  const repeats = new Repeats();
  try {
    while (cursors.length > 0) {
      const cursor = cursors.reduce((earliest, other) => (other.time < earliest.time ? other : earliest));
      const { time } = cursor;
      for (const item of await cursor.advance())
        if (!repeats.includes(item, cursor.log)) yield { ...item, time };
      if (cursor.isDone) cursors = cursors.filter((other) => other !== cursor);
    }
  } finally {
    for (const cursor of cursors) await cursor.close();
  }
}
