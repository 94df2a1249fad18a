import { CONTENT_LIMITS, type Source, type ToolCall } from '../../guard/index.ts';
import { exceededLimit, messageOf } from '../../util/index.ts';
import { type HistoryItem, type JsonNode, MessageHistory } from '../message-formats/index.ts';

export type LogItem =
  | Exclude<HistoryItem, { kind: 'call' | 'content' }>
  /** `hasNoHook` marks a tool's result for which the client runs no hook. */
  | (Extract<HistoryItem, { kind: 'content' }> & { hasNoHook?: boolean })
  /** `cwd` is the shell's folder. With `isAutomatic`, the client made the call itself, as it does for an `@` file. */
  | { kind: 'call'; call: ToolCall; cwd?: string; isAutomatic?: boolean }
  /** A person, a hook or the client's own permissions kept a call from running. */
  | { kind: 'refusal'; callId: string }
  /** A row that could be read only as text. If it had a call, that is lost. */
  | { kind: 'malformed'; problem: string };

export interface LogHeader {
  id: string;
  workspace?: string;
  /** For a sub-agent's log, the session or sub-agent that started it. It is '' if the log does not say. */
  parentId?: string;
}

/** How a coding agent logs a session: one JSON row on each line. */
export interface SessionLogFormat {
  /** The header, if this is a row of this format that says which session its log belongs to. */
  headerOf(row: JsonNode, file: string): LogHeader | undefined;
  createReader(): LogReader;
  /** The files that may be logs of the sub-agents of the session in `file`. */
  subagentLogs?(file: string, header: LogHeader): string[];
  /** When a row was written, as text or in milliseconds. The default is its `timestamp`. */
  timeOf?(row: JsonNode): unknown;
  /** The client's hooks give no call ids, so a result in the log cannot be matched to the one that a hook gave. */
  hooksLackCallIds?: true;
}

/** `place` is such as `file:line`. A line that is not a row has a `problem`. */
export type LogRow = { place: string } & ({ row: JsonNode } | { problem: string });

/** The log of a session, or of one of its sub-agents. Its times are in milliseconds. */
export interface SessionLog extends LogHeader {
  file: string;
  format: SessionLogFormat;
  startedAt: number;
  modifiedAt: number;
  rows(): AsyncIterable<LogRow> | Iterable<LogRow>;
}

/** How every reason for a held call begins. */
const OWN_NOTICE = /^Mantlet (?:held this call|asks about this call|could not check this event)/;

const LATEST_TIME = Date.UTC(9999, 0);

/** Reads a time in text or in milliseconds. Anything else gives 0. */
export function toTime(value: unknown): number {
  const time = typeof value === 'string' ? Date.parse(value) : value;
  return typeof time === 'number' && time > 0 && time < LATEST_TIME ? time : 0;
}

export const timeOfRow = (format: SessionLogFormat, row: JsonNode): number =>
  toTime(format.timeOf?.(row) ?? row.timestamp ?? row.startTime);

/** Clients put what they insert among a user's messages in a tag, such as `<bash-stdout>`. */
export function wrapperTagOf(text: string): string | undefined {
  return /<\/[\w -]+>$/.test(text.trimEnd().slice(-80))
    ? /^\s*<([a-z][\w-]*)[ >]/.exec(text)?.[1]
    : undefined;
}

/** The texts in a value. As JSON, the guard would take it for a record, whose fields it trusts more than free text. */
export function textIn(value: unknown): string {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? value : '';
  return Object.entries(value)
    .flatMap(([key, inner]) => (key !== 'type' && textIn(inner)) || [])
    .join('\n');
}

/**
 * Reads one log's rows in order. The hooks follow a log as it grows, so a reader may begin at any row. Only a person's
 * own words get the source `user`, and the client's fixed texts are left out.
 */
export abstract class LogReader extends MessageHistory {
  /** The folder of the calls that follow. */
  protected cwd: string | undefined;
  private readonly unread: LogItem[] = [];
  private readonly toolsByCall = new Map<unknown, string>();

  /** Adds what the row gave the model, or what the model did. */
  protected abstract readRow(row: JsonNode): void;

  /** A row of an unexpected shape is read as untrusted content, since the model may have seen it. */
  read(row: JsonNode): LogItem[] {
    try {
      this.readRow(row);
    } catch (error) {
      this.add({ kind: 'malformed', problem: messageOf(error) });
      if (exceededLimit(row, CONTENT_LIMITS))
        this.add({ kind: 'unseen', text: 'a row that is too large to read' });
      else this.addFrom('retrieved', textIn(row));
    }
    return this.unread.splice(0);
  }

  /** What the reader was holding back when the log ended. */
  end(): LogItem[] {
    return this.unread.splice(0);
  }

  override add(item: LogItem): void {
    if (item.kind === 'call') this.toolsByCall.set(item.call.id, item.call.tool);
    this.unread.push(item.kind === 'call' ? { cwd: this.cwd, ...item } : item);
  }

  override addResult(callId: unknown, parent: JsonNode, key: string): void {
    super.addResult(callId, parent, key, this.toolOf(callId));
  }

  /** A log has fields of its own, such as timestamps, which no model saw. */
  override addFields(): void {}

  /** No hook sees a tool's definition. */
  override addTools(): void {}

  addFrom(source: Source, text: string): void {
    if (text.trim() !== '') this.add({ kind: 'content', input: { source, content: text } });
  }

  /** `reason` is what the model was told, without the client's fixed words. */
  addRefusal(callId: string, reason = ''): void {
    this.add({ kind: 'refusal', callId });
    if (!OWN_NOTICE.test(reason)) this.addFrom('retrieved', reason);
  }

  /** Undefined if the call came before this reader's first row. */
  toolOf(callId: unknown): string | undefined {
    return this.toolsByCall.get(callId);
  }
}
