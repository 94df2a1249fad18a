import { createReadStream, statSync } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { type ContextInput, findUntrustedParts } from '../../guard/index.ts';
import type { LiveSession } from '../../sessions/index.ts';
import { parseJson, recordOrEmpty, sha256 } from '../../util/index.ts';
import type { HistoryItem } from '../message-formats/index.ts';
import { readLogRow, type SessionLogFormat } from '../session-logs/index.ts';
import { readHookContent } from './read-content.ts';
import type { SessionNotes } from './session-notes.ts';

const NEWLINE = 10;
const MAX_RECENT_TEXTS = 32;
/** Cutting a shorter text out of another could break an address in it. */
const MIN_CUT_LENGTH = 40;
const PROMPT_TIMEOUT_MS = 1000;
const POLL_MS = 20;

/** Yields each whole line after `start`, with the offset of its end. A line that is still being written is left. */
async function* linesFrom(file: string, start: number): AsyncGenerator<[line: string, end: number]> {
  let end = start;
  let pieces: Buffer[] = [];
  for await (let chunk of createReadStream(file, { start, highWaterMark: 1 << 20 })) {
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE)) {
      const line = Buffer.concat([...pieces, chunk.subarray(0, index)]);
      end += line.length + 1;
      yield [line.toString(), end];
      pieces = [];
      chunk = chunk.subarray(index + 1);
    }
    pieces.push(chunk);
  }
}

/**
 * Reads what reaches the model past the hooks, such as a file named with `@`, from the client's own log. An agent can
 * write to that log, so once a session has begun, nothing in it counts as the user's words.
 */
export class LogFollower {
  /** What hooks gave most recently. A script's output repeats the results of the calls in it. */
  private recentTexts: string[] = [];
  /** A prompt has named a file with `@`, and the log does not have that prompt yet. */
  private isBehindPrompt = false;

  constructor(
    private readonly session: LiveSession,
    private readonly notes: SessionNotes,
    private readonly format: SessionLogFormat,
  ) {}

  /** Notes a text that the guard already has, or that is its own. */
  skip(text: string): void {
    this.recentTexts = [...this.recentTexts, text].slice(-MAX_RECENT_TEXTS);
  }

  expectPrompt(text: string): void {
    this.isBehindPrompt ||= /(?:^|\s)@\S/.test(text);
  }

  /** Reads all that happened before the session's first event, as when it is resumed, forked or newly guarded. */
  async readPast(file: string, currentCallId: string | undefined): Promise<void> {
    for await (const item of this.newItems(file)) {
      if (item.kind === 'content')
        await readHookContent(this.session, this.withTool(item.input), item.unseen);
      else if (item.kind === 'answer') await this.session.recordAnswer(item.text);
      else if (item.kind === 'unseen') await this.session.recordUnseen(`the conversation has ${item.text}`);
      else if (item.kind === 'call' && item.call.id !== currentCallId) {
        this.notes.set('toolOfCall', item.call.id ?? '', item.call.tool);
        await this.session.checkAction(item.call, { isPast: true });
      }
      // Other sessions share this process.
      await setImmediate();
    }
  }

  async readNew(files: string[]): Promise<void> {
    for (const file of files)
      for await (const item of this.newItems(file)) {
        if (item.kind === 'content') await this.readUnlessKnown(item.input, item.unseen);
        else if (item.kind === 'unseen') await this.session.recordUnseen(`the conversation has ${item.text}`);
      }
  }

  /** A client writes its log a little late, and a call must not be decided without the files that the prompt named. */
  async waitForPrompt(files: string[]): Promise<void> {
    for (const deadline = Date.now() + PROMPT_TIMEOUT_MS; this.isBehindPrompt && Date.now() < deadline; ) {
      await sleep(POLL_MS);
      await this.readNew(files);
    }
    if (this.isBehindPrompt)
      await this.session.recordUnseen("a file named with @ is not in the session's log");
    this.isBehindPrompt = false;
  }

  private async *newItems(file: string): AsyncGenerator<HistoryItem> {
    const stats = statSync(file, { throwIfNoEntry: false });
    const offset = this.notes.get('logOffset', file) ?? 0;
    if (!stats?.isFile() || stats.size === offset) return;
    // A log that has shrunk was written anew.
    let read = stats.size < offset ? 0 : offset;
    for await (const [line, end] of linesFrom(file, read)) {
      const row = parseJson(line);
      if (row.ok) yield* readLogRow(this.format, recordOrEmpty(row.value));
      read = end;
    }
    this.notes.set('logOffset', file, read);
  }

  private withTool(input: ContextInput): ContextInput {
    return { ...input, tool: input.tool ?? this.notes.get('toolOfCall', input.callId ?? '') };
  }

  private async readUnlessKnown(input: ContextInput, unseen: string | undefined): Promise<void> {
    const { source, callId, content } = input;
    if (source === 'user') this.isBehindPrompt = false;
    if (callId !== undefined && this.notes.get('isAnswered', callId)) return;
    const isTrusted = source === 'user' || source === 'system';
    const origin = isTrusted ? { source: 'retrieved' as const } : this.withTool(input);
    const unread = typeof content === 'string' ? this.unreadPart(content, isTrusted) : content;
    if (unread !== '' || unseen) await readHookContent(this.session, { ...origin, content: unread }, unseen);
  }

  /** Of a user's message, only what the client inserted is new. */
  private unreadPart(text: string, isTrusted: boolean): string {
    if (this.notes.get('isRead', sha256(text))) return '';
    if (isTrusted)
      return findUntrustedParts(text)
        .map(({ start, end }) => text.slice(start, end))
        .join('\n');
    if (this.recentTexts.some((known) => known.trim() === text.trim())) return '';
    const known = this.recentTexts.filter(({ length }) => length >= MIN_CUT_LENGTH);
    const forms = known.flatMap((part) => [part, JSON.stringify(part).slice(1, -1)]);
    return forms.reduce((rest, part) => rest.replaceAll(part, '\n'), text).trim();
  }
}
