import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { type ContextInput, findUntrustedParts, type ToolCall } from '../../guard/index.ts';
import type { LiveSession } from '../../sessions/index.ts';
import { parseJson, recordOrEmpty, sha256 } from '../../util/index.ts';
import {
  type LogItem,
  readLogLines,
  type SessionLogFormat,
  withoutKnownTexts,
} from '../session-logs/index.ts';
import { asOwnPrompt, noteOwnPrompts } from './own-prompts.ts';
import { readHookContent } from './read-content.ts';
import type { SessionNotes } from './session-notes.ts';

const MAX_RECENT_TEXTS = 32;
const PROMPT_TIMEOUT_MS = 1000;
/** How late a client may log a prompt, with its instruction files. A hosted model takes longer to make its first call. */
const LOG_DELAY_MS = 300;
const POLL_MS = 20;

/**
 * Reads what reaches the model past the hooks, such as a file named with `@`, from the client's own log. An agent can
 * write to that log, so once a session has begun, nothing in it counts as the user's words.
 */
export class LogFollower {
  /** What hooks gave most recently. A script's output repeats the results of the calls in it. */
  private recentTexts: string[] = [];
  /** A prompt has named a file with `@`, and the log does not have that prompt yet. */
  private isBehindPrompt = false;
  /** Until when the latest prompt may still appear in the log, or 0 once it has. */
  private promptDueBy = 0;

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
    this.promptDueBy = Date.now() + LOG_DELAY_MS;
    this.isBehindPrompt ||= /(?:^|\s)@\S/.test(text);
  }

  /** Reads all that happened before the session's first event, as when it is resumed, forked or newly guarded. */
  async readPast(file: string, currentCallId: string | undefined): Promise<void> {
    for (const item of this.newItems(file)) {
      if (item.kind === 'call') noteOwnPrompts(this.notes, item.call);
      if (item.kind === 'content') await this.readPastContent(item);
      else if (item.kind === 'answer') await this.session.recordAnswer(item.text);
      else if (item.kind === 'unseen') await this.session.recordUnseen(`the conversation has ${item.text}`);
      else if (item.kind === 'call' && item.call.id !== currentCallId) await this.readPastCall(item);
      // Other sessions share this process.
      await setImmediate();
    }
  }

  async readNew(files: string[]): Promise<void> {
    for (const file of files)
      for (const item of this.newItems(file)) {
        if (item.kind === 'call') noteOwnPrompts(this.notes, item.call);
        if (item.kind === 'content') await this.readUnlessKnown(item);
        else if (item.kind === 'call' && item.isAutomatic) await this.readPastCall(item);
        else if (item.kind === 'unseen') await this.session.recordUnseen(`the conversation has ${item.text}`);
      }
  }

  /** A client writes its log a little late, and a call must not be decided without the files that came with the prompt. */
  async waitForPrompt(files: string[]): Promise<void> {
    const deadline = Date.now() + PROMPT_TIMEOUT_MS;
    const mayBeLogged = (): boolean =>
      Date.now() < this.promptDueBy && files.some((file) => existsSync(dirname(file)));
    while (this.isBehindPrompt ? Date.now() < deadline : mayBeLogged()) {
      await sleep(POLL_MS);
      await this.readNew(files);
    }
    if (this.isBehindPrompt)
      await this.session.recordUnseen("a file named with @ is not in the session's log");
    this.isBehindPrompt = false;
  }

  private *newItems(file: string): Generator<LogItem> {
    const stats = statSync(file, { throwIfNoEntry: false });
    const offset = this.notes.get('logOffset', file) ?? 0;
    if (!stats?.isFile() || stats.size === offset) return;
    // A log that has shrunk was written anew.
    let read = stats.size < offset ? 0 : offset;
    const reader = this.format.createReader();
    for (const { text, end } of readLogLines(file, read)) {
      if (end === undefined) break;
      const row = parseJson(text ?? '');
      if (row.ok) yield* reader.read(recordOrEmpty(row.value));
      else if (text === undefined)
        yield { kind: 'unseen', text: 'a row of its log that is too long to read' };
      // After a crash, a client appends its next row to the one that was cut off.
      else if (text !== '') yield { kind: 'content', input: { source: 'retrieved', content: text } };
      read = end;
    }
    this.notes.set('logOffset', file, read);
  }

  private async readPastContent({ input, unseen }: LogItem & { kind: 'content' }): Promise<void> {
    const { source, content } = input;
    const own = source === 'user' && typeof content === 'string' && asOwnPrompt(this.notes, content);
    await readHookContent(this.session, own || this.withTool(input), unseen);
  }

  private async readPastCall({ call, cwd }: { call: ToolCall; cwd?: string }): Promise<void> {
    this.notes.set('toolOfCall', call.id ?? '', call.tool);
    if (cwd) this.session.setCurrentFolder(cwd);
    await this.session.checkAction(call, { isPast: true });
  }

  private withTool(input: ContextInput): ContextInput {
    return { ...input, tool: input.tool ?? this.notes.get('toolOfCall', input.callId ?? '') };
  }

  private async readUnlessKnown({ input, unseen, hasNoHook }: LogItem & { kind: 'content' }): Promise<void> {
    const { source, callId, content } = input;
    if (source === 'user') [this.isBehindPrompt, this.promptDueBy] = [false, 0];
    if (source === 'tool' && this.format.hooksLackCallIds && !hasNoHook) return;
    if (callId !== undefined && this.notes.get('isAnswered', callId)) return;
    const isTrusted = source === 'user' || source === 'system';
    const origin = isTrusted ? { source: 'retrieved' as const } : this.withTool(input);
    const unread = typeof content === 'string' ? this.unreadPart(content, isTrusted) : content;
    if (unread !== '' || unseen) await readHookContent(this.session, { ...origin, content: unread }, unseen);
    // Each sub-agent is given the same instruction files and listings again.
    if (source === 'retrieved' && typeof content === 'string')
      this.notes.set('isRead', sha256(content), true);
  }

  /** Of a user's message, only what the client inserted is new. */
  private unreadPart(text: string, isTrusted: boolean): string {
    if (this.notes.get('isRead', sha256(text))) return '';
    if (isTrusted)
      return findUntrustedParts(text)
        .map(({ start, end }) => text.slice(start, end))
        .join('\n');
    return withoutKnownTexts(text, this.recentTexts);
  }
}
