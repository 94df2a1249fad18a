import type { ContextInput, Guard, Session, Source, ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import type { HistoryItem } from '../message-formats/index.ts';
import { isCleanAnswer } from './clean-answers.ts';
import { type HistoryContent, hasSource, isHeldNotice, type KeyedHistory } from './keyed-history.ts';
import type { ConversationNotes } from './saved-conversation.ts';

export interface OpenConversation {
  guard: Guard;
  scope: string | undefined;
  session: Session;
  notes: ConversationNotes;
}

export function countAsRead({ counts }: ConversationNotes, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}

/** Gives the session a piece of content, and returns its filtered form if the guard changed it. */
export async function filterItem(session: Session, item: HistoryContent, source?: Source): Promise<unknown> {
  const input: ContextInput = source ? { ...item.input, source } : item.input;
  const { content } = await session.filterContext(input);
  if (item.unseen !== undefined) await session.recordUnseen(`the conversation has ${item.unseen}`);
  return content === input.content ? undefined : content;
}

/** Gives a session the items of a history that it has not had yet. A framework passes all of them at every step. */
export class HistoryReader {
  private readonly entries: { item: HistoryItem; key: string; isNew: boolean }[];
  /** A new user message before this index was put into the past by something other than the user. */
  private readonly firstFromUser: number;
  private readonly isNewSession: boolean;
  private readonly isCut: boolean;
  private lastAnswer: string | undefined;
  private turnHasResult = false;

  /** Only the history that a run starts with can have new words of the user. */
  constructor(
    private readonly conversation: OpenConversation,
    private readonly history: KeyedHistory,
    isStartOfRun: boolean,
  ) {
    const { counts, firstUserKey } = conversation.notes;
    const occurrences = new Map<string, number>();
    this.entries = history.items.map((item) => {
      const key = history.keyOf(item);
      const earlier = occurrences.get(key) ?? 0;
      occurrences.set(key, earlier + 1);
      return { item, key, isNew: earlier >= (counts[key] ?? 0) };
    });
    this.isNewSession = firstUserKey === undefined;
    this.isCut = firstUserKey !== undefined && !occurrences.has(firstUserKey);
    this.firstFromUser = isStartOfRun ? this.startOfInput() : this.entries.length;
  }

  private startOfInput(): number {
    if (this.isNewSession) return 0;
    const lastKnown = this.entries.findLastIndex(({ item, isNew }) => !isNew && !hasSource(item, 'system'));
    // With nothing left of the earlier messages, any but the last may be a summary of them.
    return lastKnown >= 0 ? lastKnown : this.entries.findLastIndex(({ item }) => hasSource(item, 'user'));
  }

  async read(): Promise<void> {
    const { notes } = this.conversation;
    for (const [index, { item, key, isNew }] of this.entries.entries()) {
      if (isNew && (await this.readNew(item, key, index))) countAsRead(notes, key);
      if (key in notes.changes) this.history.replace(item, notes.changes[key]);

      if (item.kind === 'answer') this.lastAnswer = item.text;
      if (hasSource(item, 'tool')) this.turnHasResult ||= !isHeldNotice(item);
      if (hasSource(item, 'user')) [this.lastAnswer, this.turnHasResult] = [undefined, false];
    }
  }

  /** Returns false for a call that has yet to be checked. */
  private async readNew(item: HistoryItem, key: string, index: number): Promise<boolean> {
    if (item.kind === 'call') return this.readPastCall(item.call, index);
    if (item.kind === 'content') await this.readContent(item, key, index);
    else if (item.kind === 'answer') await this.readPastAnswer(item.text, index);
    else if (item.kind === 'unseen') await this.conversation.session.recordUnseen(item.text);
    return true;
  }

  private async readContent(item: HistoryContent, key: string, index: number): Promise<void> {
    const { session, notes } = this.conversation;
    // Any tool could imitate a notice, so one that this conversation did not give is cut down to the fixed wording.
    if (isHeldNotice(item)) {
      notes.changes[key] = HELD_NOTICE;
      return;
    }
    const kind = this.history.kindOf(item);
    if (kind === 'summary' && this.isNewSession)
      await session.recordUnseen('earlier messages were summarised');
    if (item.input.source === 'system') {
      // A graph may put its summary in a system message. It may also be the agent's prompt, so it is never changed.
      if (kind !== 'instructions' && this.isCut && session.status.tainted) {
        await filterItem(session, item, 'history');
        return;
      }
    }
    const isUsers = item.input.source === 'user' && kind !== 'summary' && index >= this.firstFromUser;
    if (isUsers) {
      notes.firstUserKey ??= key;
      // Taken from the history, since that is what the user was shown. A sub-agent's answer is not.
      if (this.lastAnswer !== undefined) await session.recordAnswer(this.lastAnswer);
    }
    const change = await filterItem(
      session,
      item,
      item.input.source === 'user' && !isUsers ? 'agent' : undefined,
    );
    if (change !== undefined) notes.changes[key] = change;
  }

  /** If tool results were dropped, what the model wrote is all that is left of them, so it is untrusted. */
  private async readPastAnswer(text: string, index: number): Promise<void> {
    const { guard, scope, session } = this.conversation;
    if (this.turnHasResult) return;
    const isClean =
      !session.status.tainted &&
      isCleanAnswer(guard, { scope, userTexts: this.history.userTexts(index), text });
    if (!isClean) await session.filterContext({ source: 'history', content: text });
  }

  private async readPastCall(call: ToolCall, index: number): Promise<boolean> {
    const { session } = this.conversation;
    const result = this.history.items.find(
      (item, at) => at > index && hasSource(item, 'tool') && item.input.callId === call.id,
    );
    if (result) await recordPastCall(session, call, isHeldNotice(result));
    return result !== undefined;
  }
}

export async function recordPastCall(session: Session, call: ToolCall, wasHeld: boolean): Promise<void> {
  const { verdict } = await session.checkAction(call, { past: wasHeld ? 'held' : 'ran' });
  // The content that caused the hold may have been trimmed away, and the model could now repeat the call.
  if (wasHeld && verdict === 'allow' && !session.status.tainted)
    await session.filterContext({ source: 'history', content: '(what led to a held call)' });
}
