import { type Guard, runtimeOf, type Session, type ToolDefinition } from '../../guard/index.ts';
import { createSerialQueue, hashJson } from '../../util/index.ts';
import { isTextPart, type JsonNode, textOfContent } from '../message-formats/index.ts';
import { rememberCleanAnswer } from './clean-answers.ts';
import { countAsRead, filterItem, HistoryReader, type OpenConversation } from './history-reader.ts';
import { type KeyedHistory, keyOfAnswer } from './keyed-history.ts';
import type { AdapterSettings } from './options.ts';
import { type ConversationNotes, openConversation, saveConversation } from './saved-conversation.ts';

/**
 * One conversation during one run of a framework, shared by its hand-offs and sub-agents. Each of those may have
 * settings of its own, so every method takes them.
 */
export class AgentConversation {
  private guard: Guard;
  private session: Session;
  private readonly scope: string | undefined;
  private readonly notes: ConversationNotes;
  private readonly tools = new Map<string, ToolDefinition>();
  private readonly enqueue = createSerialQueue();
  private isStartOfRun = true;
  private userTexts: unknown[] = [];

  /** `saved` is what `save` returned in an earlier run. */
  constructor({ guard, session: options }: AdapterSettings, saved?: unknown) {
    const opened =
      saved === undefined ? undefined : openConversation(guard, saved, { hooks: options?.hooks });
    this.guard = guard;
    this.scope = options?.scope;
    this.session = opened?.session ?? guard.session(options);
    this.notes = opened?.notes ?? { counts: {}, changes: {}, calls: {} };
  }

  /** Runs one piece of work at a time, on the session as the guard in `settings` sees it. */
  use<T>(settings: AdapterSettings, work: (conversation: OpenConversation) => T | Promise<T>): Promise<T> {
    return this.enqueue(() => {
      this.session = this.sessionUnder(settings.guard);
      this.guard = settings.guard;
      const { guard, scope, session, notes } = this;
      return work({ guard, scope, session, notes });
    });
  }

  /** A sub-agent may have another policy. What has happened so far is the same under any. */
  private sessionUnder(guard: Guard): Session {
    if (guard === this.guard) return this.session;
    const { state, scope, hooks } = runtimeOf(this.session);
    const session = guard.session({ id: state.id, scope, hooks });
    for (const event of state.events) runtimeOf(session).record(event);
    return session;
  }

  save({ guard }: AdapterSettings): string {
    return saveConversation(guard, this.sessionUnder(guard), this.notes);
  }

  /** Returns the definition as the model should see it. The application chooses its tools, so a change is accepted. */
  register(settings: AdapterSettings, definition: ToolDefinition): Promise<ToolDefinition> {
    return this.use(settings, async ({ session }) => {
      const key = hashJson(definition);
      const known = this.tools.get(key);
      const current = runtimeOf(session).state.tools.get(definition.name)?.definition;
      // Two agents may each have a tool of this name.
      if (known && hashJson(current) === key) return known;
      const [registered = definition] = await session.registerTools([definition], { accept: true });
      this.tools.set(key, registered);
      return registered;
    });
  }

  /** Reads what is new in the messages, and writes what the guard changes back to them. */
  read(settings: AdapterSettings, history: KeyedHistory): Promise<void> {
    return this.use(settings, (conversation) => {
      const reader = new HistoryReader(conversation, history, this.isStartOfRun);
      if (this.isStartOfRun) this.userTexts = history.userTexts();
      this.isStartOfRun = false;
      return reader.read();
    });
  }

  /** Says that the run did not begin with the user, or that the session's earlier state is gone. */
  recordUnseen(settings: AdapterSettings, reason: string, { hasUser }: { hasUser: boolean }): Promise<void> {
    this.isStartOfRun &&= hasUser;
    return this.use(settings, ({ session }) => session.recordUnseen(reason));
  }

  /** Filters a result as soon as its tool has returned. Call `skip` with the message that is kept. */
  filterResult(settings: AdapterSettings, history: KeyedHistory): Promise<void> {
    return this.use(settings, async ({ session }) => {
      for (const item of history.items) {
        const change = item.kind === 'content' ? await filterItem(session, item) : undefined;
        if (change !== undefined) history.replace(item, change);
      }
    });
  }

  /** Marks messages that the guard wrote or has filtered, so that they are not read when they come back. */
  skip(history: KeyedHistory): void {
    for (const item of history.items) countAsRead(this.notes, history.keyOf(item));
  }

  /**
   * Reads a model's reply, apart from its calls, and removes leaking links from the text parts in `messages`. The model
   * has already read whatever the provider added to the reply.
   */
  readReply(settings: AdapterSettings, history: KeyedHistory, messages: JsonNode[][]): Promise<void> {
    return this.use(settings, async ({ guard, scope, session, notes }) => {
      for (const item of history.items) {
        if (item.kind === 'reasoning') await session.recordReasoning(item.text);
        else if (item.kind === 'unseen') await session.recordUnseen(item.text);
        else if (item.kind === 'content') await filterItem(session, item);
        else continue;
        countAsRead(notes, history.keyOf(item));
      }
      for (const parts of messages) {
        for (const part of parts.filter(isTextPart))
          part.text = (await session.checkOutput(part.text, { isPart: true })).content;
        const text = textOfContent(parts);
        countAsRead(notes, keyOfAnswer(text));
        if (!session.status.tainted) rememberCleanAnswer(guard, { scope, userTexts: this.userTexts, text });
      }
    });
  }
}
