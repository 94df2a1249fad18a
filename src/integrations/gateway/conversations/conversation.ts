import type { ToolDefinition } from '../../../guard/index.ts';
import {
  LiveSession,
  type SessionChange,
  type SessionHeader,
  type SessionService,
  type SharedSession,
} from '../../../sessions/index.ts';
import type { HistoryItem, MessageHistory } from '../../message-formats/index.ts';
import type { AnswerContext } from './answer-context.ts';
import { type KeyedItem, textFrom } from './history-keys.ts';
import type { Summaries } from './summaries.ts';

/** These notes are stored. `step` is an item's key, and `shown` is its filtered content if the guard changed it. */
type ItemNote = { step: string; shown?: unknown };
/** `tools` is the definitions as JSON, and `shown` has the filtered form of each that the guard changed. */
type ToolsNote = { tools: string; shown: (ToolDefinition | null)[] };

interface ConversationChange {
  session?: SessionChange;
  notes: (ItemNote | ToolsNote)[];
}

/** What reading an item needs from the request that it is in. */
interface ReadOptions {
  subjects: string[];
  summaries: Summaries;
  context: AnswerContext;
}

/** Gives a session each item of the history once, although a client sends all of them again with every request. */
export class GatewayConversation implements SharedSession<ConversationChange> {
  readonly session: LiveSession;
  /** The keys that a request needs in order to continue this conversation: all content, and every allowed call. */
  readonly expected = new Set<string>();
  /** Whether a reply has changed the session since the last request, so that a retry would meet a different state. */
  isAheadOfRequest = false;
  private readonly seen = new Map<string, ItemNote>();
  private readonly recordedUnseen = new Set<string>();
  private tools: ToolsNote | undefined;
  private readonly unsavedNotes: ConversationChange['notes'] = [];

  constructor(
    private readonly service: SessionService,
    private readonly header: SessionHeader,
  ) {
    this.session = new LiveSession(service, header);
  }

  get characters(): number {
    return this.session.characters;
  }

  get status(): LiveSession['status'] {
    return this.session.status;
  }

  recordLostState(): Promise<void> {
    return this.session.recordLostState();
  }

  async takeChange(): Promise<ConversationChange | undefined> {
    const session = await this.session.takeChange();
    const notes = this.unsavedNotes.splice(0);
    return session || notes.length > 0 ? { session, notes } : undefined;
  }

  applyChange({ session, notes }: ConversationChange): void {
    if (session) this.session.applyChange(session);
    for (const note of notes) this.apply(note);
  }

  /** Marks an item as read, so that the session does not get it again when a request repeats it. */
  remember(note: ItemNote | ToolsNote): void {
    this.apply(note);
    // Only a named conversation is stored. Any other is read again from its history.
    if (this.header.name !== undefined) this.unsavedNotes.push(note);
  }

  /** Each description is recorded once, because a client sends the same unknown field with every request. */
  async recordUnseen(what: string | undefined): Promise<void> {
    if (what === undefined || this.recordedUnseen.has(what)) return;
    this.recordedUnseen.add(what);
    this.service.log(`Not guarded: ${what}.`);
    await this.session.recordUnseen(`the conversation has ${what}`);
  }

  /** Reads what is new in a request, and filters the request in place. */
  async readRequest(history: MessageHistory, items: KeyedItem[], options: ReadOptions): Promise<void> {
    this.isAheadOfRequest = false;
    if (history.tools.length > 0) await this.readTools(history);
    for (const { key, item } of items) {
      if (!this.seen.has(key)) {
        if (item.kind !== 'answer') this.expected.add(key);
        this.remember({ step: key, shown: await this.readItem(item, options) });
      }
      options.context.add({ key, item });
      const filtered = this.seen.get(key)?.shown;
      if (filtered !== undefined) history.replace(item, filtered);
    }
    for (const { item } of items) if (item.kind === 'content') await this.recordUnseen(item.unseen);
  }

  private apply(note: ItemNote | ToolsNote): void {
    if ('tools' in note) this.tools = note;
    else this.seen.set(note.step, note);
  }

  /** The application chooses the tools, so a changed definition is scanned again and accepted. */
  private async readTools(history: MessageHistory): Promise<void> {
    const definitions = history.tools.map(({ definition }) => definition);
    const tools = JSON.stringify(definitions);
    if (this.tools?.tools !== tools) {
      const shown = (await this.session.registerTools(definitions, { accept: true })).map((tool, index) => {
        const { description, inputSchema } = definitions[index] ?? {};
        return tool.description === description && tool.inputSchema === inputSchema ? null : tool;
      });
      this.remember({ tools, shown });
    }
    for (const [index, tool] of (this.tools?.shown ?? []).entries()) {
      if (tool) history.tools[index]?.replace(tool);
      history.isChanged ||= tool !== null;
    }
  }

  /** Returns the item's filtered content, if the guard changed it. */
  private async readItem(item: HistoryItem, { subjects, summaries, context }: ReadOptions): Promise<unknown> {
    const { session } = this;
    if (item.kind === 'content') {
      // The user replies to the answer in this history, which need not be the latest that the model gave.
      if (item.input.source === 'user' && context.answer) await session.recordAnswer(context.answer);
      // An unnamed conversation has its whole history, so only a message before the model's first can be a summary.
      const mayBeSummary = this.header.name !== undefined || !context.hasReply;
      const text = mayBeSummary && textFrom(item, 'user', 'system');
      const input = text ? { ...item.input, content: await summaries.mark(text) } : item.input;
      const { content } = await session.filterContext(input);
      return content === input.content ? undefined : content;
    }
    if (item.kind === 'call') await session.checkAction(item.call, { subjects, isPast: true });
    else if (await context.hasLostSource(item.text))
      await session.filterContext({ source: 'history', content: item.text });
    else await session.recordAnswer(item.text);
    return undefined;
  }
}
