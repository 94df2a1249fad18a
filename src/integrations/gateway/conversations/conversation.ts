import type { ContextInput, ToolCall } from '../../../guard/index.ts';
import {
  LiveSession,
  type SessionChange,
  type SessionHeader,
  type SessionService,
  type SharedSession,
} from '../../../sessions/index.ts';
import type { HistoryItem, MessageHistory } from '../../message-formats/index.ts';
import { type AgentNote, AgentNotes } from '../coding-agents/agent-notes.ts';
import type { AgentRequest } from '../coding-agents/coding-agent.ts';
import type { AnswerContext } from './answer-context.ts';
import { type KeyedItem, textFrom } from './history-keys.ts';
import { KnownTools, type ToolsNote } from './known-tools.ts';
import type { Summaries } from './summaries.ts';

/** These notes are stored. `step` is an item's key, and `shown` is its filtered content if the guard changed it. */
type ItemNote = { step: string; shown?: unknown };

type Note = ItemNote | ToolsNote | AgentNote;

interface ConversationChange {
  session?: SessionChange;
  notes: Note[];
}

/** What reading an item needs from the request that it is in. */
interface ReadOptions {
  subjects: string[];
  summaries: Summaries;
  context: AnswerContext;
  agent: AgentRequest | undefined;
}

/** Recorded as the agent's answer, so that no yes in a message that the client kept applies to a later offer. */
const COMPACTED = '(The client compacted the conversation.)';

/** Gives a session each item of the history once, although a client sends all of them again with every request. */
export class GatewayConversation implements SharedSession<ConversationChange> {
  readonly session: LiveSession;
  /** The keys that a request needs in order to continue this conversation: all content, and every allowed call. */
  readonly expected = new Set<string>();
  /** Whether a reply has changed the session since the last request, so that a retry would meet a different state. */
  isAheadOfRequest = false;
  /** The calls that another copy held, by the key of the unread item that they came with. */
  heldAfter = new Map<string, ToolCall[]>();
  private readonly seen = new Map<string, ItemNote>();
  private readonly recordedUnseen = new Set<string>();
  private readonly agentNotes = new AgentNotes();
  private readonly tools = new KnownTools();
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

  get isNew(): boolean {
    return this.seen.size === 0;
  }

  hasRead(key: string): boolean {
    return this.seen.has(key);
  }

  /** Marks an item as read, so that the session does not get it again when a request repeats it. */
  remember(note: Note): void {
    this.apply(note);
    this.save(note);
  }

  /** Each description is recorded once, because a client sends the same unknown field with every request. */
  async recordUnseen(what: string | undefined): Promise<void> {
    if (what === undefined || this.recordedUnseen.has(what)) return;
    this.recordedUnseen.add(what);
    // `what` has names that the client or the upstream chose, which may carry content.
    this.service.log(
      'Not guarded: a part of a conversation that the gateway cannot see. Its stored session names it.',
    );
    await this.session.recordUnseen(`the conversation has ${what}`);
  }

  /** The provider has encrypted a summary of a history that this session has read, so it holds nothing unseen. */
  noteOwnCompaction(text: string): void {
    this.remember({ step: `made ${text}` });
  }

  /** Call it before a coding agent's call is checked. */
  prepareCall(call: ToolCall, { role, folders }: AgentRequest): void {
    for (const note of this.agentNotes.promptsIn(call)) this.remember(note);
    // The guard follows one shell, but each command of a sub-agent starts in the sub-agent's own folder.
    const movedBy = role === 'sub-agent' ? role : 'main';
    if (folders && [movedBy, this.agentNotes.movedBy].includes('sub-agent'))
      this.session.setCurrentFolder(folders.current);
    if (movedBy !== this.agentNotes.movedBy) this.remember({ movedBy });
  }

  /** Reads what is new in a request, and filters the request in place. */
  async readRequest(history: MessageHistory, items: KeyedItem[], options: ReadOptions): Promise<void> {
    this.isAheadOfRequest = false;
    const newTools = await this.tools.read(history, this.session);
    if (newTools) this.save(newTools);
    for (const { key, item } of items) {
      if (!this.seen.has(key)) {
        if (item.kind !== 'answer') this.expected.add(key);
        this.remember({ step: key, shown: await this.readItem(item, options) });
        for (const call of this.heldAfter.get(key) ?? [])
          await this.session.checkAction(call, { subjects: options.subjects, isPast: true, past: 'held' });
      }
      options.context.add({ key, item });
      const filtered = this.seen.get(key)?.shown;
      if (filtered !== undefined) history.replace(item, filtered);
    }
    for (const { item } of items)
      if (item.kind === 'content' && item.unseen && !this.seen.has(`made ${textFrom(item, 'retrieved')}`))
        await this.recordUnseen(item.unseen);
  }

  private apply(note: Note): void {
    if ('tools' in note) this.tools.apply(note);
    else if ('step' in note) this.seen.set(note.step, note);
    else this.agentNotes.apply(note);
  }

  /** Only a named conversation is stored. Any other is read again from its history. */
  private save(note: Note): void {
    if (this.header.name !== undefined) this.unsavedNotes.push(note);
  }

  /** Returns the item's filtered content, if the guard changed it. */
  private async readItem(item: HistoryItem, options: ReadOptions): Promise<unknown> {
    const { session } = this;
    const { subjects, context, agent } = options;
    if (item.kind === 'content') return this.readContent(item.input, options);
    if (item.kind === 'call') {
      if (agent) this.prepareCall(item.call, agent);
      await session.checkAction(item.call, { subjects, isPast: true });
    } else if (await context.hasLostSource(item.text))
      await session.filterContext({ source: 'history', content: item.text });
    else if (agent?.role !== 'sub-agent') await session.recordAnswer(item.text);
    return undefined;
  }

  private async readContent(
    given: ContextInput,
    { summaries, context, agent }: ReadOptions,
  ): Promise<unknown> {
    const { session } = this;
    const input = { ...given };
    if (agent && input.source === 'user') {
      const author = this.agentNotes.authorOf(String(input.content), agent.role === 'sub-agent');
      if (author === 'task') return undefined;
      if (input.content === agent.summary) await session.recordAnswer(COMPACTED);
      input.source = author;
    }
    // The user replies to the answer in this history, which need not be the latest that the model gave.
    if (input.source === 'user' && context.answer) await session.recordAnswer(context.answer);
    // An unnamed conversation has its whole history, so only a message before the model's first can be a summary.
    const mayBeSummary = this.header.name !== undefined || !context.hasReply;
    const text = mayBeSummary && textFrom({ kind: 'content', input }, 'user', 'system');
    if (text) input.content = await summaries.mark(text);
    const { content } = await session.filterContext(input);
    return content === input.content ? undefined : content;
  }
}
