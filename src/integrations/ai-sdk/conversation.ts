import { LRUCache } from 'lru-cache';
import {
  type ContextInput,
  type FilterResult,
  type Guard,
  type Session,
  settingsOf,
  type ToolCall,
} from '../../guard/index.ts';
import {
  type HistoryItem,
  isHeldResult,
  MessageHistory,
  readSdkMessage,
  type SdkMessage,
  type SdkPart,
  sdkPartsOf,
  unseenInAssistantPart,
  visibleText,
} from '../message-formats/index.ts';
import { textsOfRole } from './call-options.ts';

const MAX_CLEAN_ANSWERS = 50_000;
/** For each guard, the answers that a model gave before it had read anything untrusted. An evicted one is untrusted. */
const cleanAnswers = new WeakMap<Guard, LRUCache<string, true>>();

const keyOf = ({ source, tool, callId, content }: ContextInput): string =>
  JSON.stringify([source, tool, callId, content]);

/** Gives a session each message once, although the SDK sends all of them again at every step. */
export class SdkConversation {
  /** The results that the guard gave this request's held calls. */
  readonly notices = new Set<string>();
  /** Maps the name of each tool that a provider defines to its id. */
  readonly providerTools = new Map<string, string>();
  /** For each tool, whether the provider itself has run every call to it in this request. */
  readonly isRunByProvider = new Map<string, boolean>();
  /** For each content that was read, its filtered form if the guard changed it. */
  private readonly changes = new Map<string, Promise<FilterResult | false>>();
  private hasUnseen = false;

  constructor(
    private readonly session: Session,
    private readonly request: { guard: Guard; scope: string | undefined; messages: SdkMessage[] },
  ) {}

  /** Reads the messages that the request starts with, including their calls and answers. */
  async readHistory(): Promise<void> {
    const { messages } = this.request;
    const results = messages.flatMap(sdkPartsOf).filter(({ type }) => type === 'tool-result');
    let turnHasResult = false;
    for (const [index, message] of messages.entries()) {
      const parts = sdkPartsOf(message);
      if (message.role === 'user') {
        turnHasResult = false;
        // A second "yes" answers another proposal, so the guard must read it again.
        for (const { text } of parts) this.changes.delete(keyOf({ source: 'user', content: text }));
      }
      turnHasResult ||= parts.some((part) => part.type === 'tool-result' && !isHeldResult(part));
      if (message.role === 'assistant') await this.readUnverifiedText(parts, index, turnHasResult);
      const history = new MessageHistory();
      readSdkMessage(message, history, this);
      for (const item of history.items) {
        if (item.kind === 'call') await this.readPastCall(item.call, results);
        else if (item.kind === 'answer') await this.session.recordAnswer(item.text);
        else await this.readContent([item]);
      }
    }
  }

  /** Returns the prompt as the model should see it. `prepareStep` may have added to it since the last step. */
  async filterPrompt(messages: SdkMessage[]): Promise<SdkMessage[]> {
    const history = new MessageHistory();
    const prompt = messages.map((message) => readSdkMessage(message, history, this));
    await this.readContent(history.items, history);
    return prompt;
  }

  /** Gives the session the content among the items, and writes what the guard changes back to `history`. */
  async readContent(items: HistoryItem[], history?: MessageHistory): Promise<void> {
    for (const item of items) {
      const change = item.kind === 'content' && (await this.filter(item.input));
      if (change) history?.replace(item, change.content);
      if (item.kind !== 'unseen' || this.hasUnseen) continue;
      this.hasUnseen = true;
      await this.session.recordUnseen(item.text);
    }
  }

  /** The model has already read the result of a tool that the provider ran, in the same step as its next call. */
  async readReplyPart(part: SdkPart & { result?: unknown }): Promise<void> {
    const { type, toolName: tool = '', toolCallId: callId, providerExecuted = false } = part;
    if (type === 'tool-call')
      this.isRunByProvider.set(tool, providerExecuted && this.isRunByProvider.get(tool) !== false);
    await this.readContent(unseenInAssistantPart(part, this));
    if (type === 'tool-result') await this.filter({ source: 'tool', tool, callId, content: part.result });
  }

  /** Remembers an answer that no untrusted content influenced, so that it does not taint the next request. */
  rememberIfClean(answer: string): void {
    if (this.session.status.tainted) return;
    const { guard, messages } = this.request;
    const answers = cleanAnswers.get(guard) ?? new LRUCache({ max: MAX_CLEAN_ANSWERS });
    cleanAnswers.set(guard, answers.set(this.answerKey(messages, answer), true));
  }

  /** The key includes the user's messages, because in another conversation the same words may be an outsider's. */
  private answerKey(earlier: SdkMessage[], answer: string): string {
    const { guard, scope } = this.request;
    return settingsOf(guard).signer.sign('answer', [scope, textsOfRole(earlier, 'user'), answer.trim()]);
  }

  /** If tool results were dropped or summarised, what the model wrote is all that is left of them, so it is untrusted. */
  private async readUnverifiedText(parts: SdkPart[], index: number, turnHasResult: boolean): Promise<void> {
    const { guard, messages } = this.request;
    const isKnownClean = () =>
      !this.session.status.tainted &&
      cleanAnswers.get(guard)?.get(this.answerKey(messages.slice(0, index), visibleText(parts, '')));
    const isUnverified = !turnHasResult && !parts.some(({ type }) => type === 'tool-call') && !isKnownClean();
    for (const { text, providerOptions } of parts) {
      const isSummary = providerOptions?.anthropic?.type === 'compaction';
      if (text !== undefined && (isUnverified || isSummary))
        await this.filter({ source: 'history', content: text });
    }
  }

  private async readPastCall(call: ToolCall, results: SdkPart[]): Promise<void> {
    const result = results.find(({ toolCallId }) => toolCallId === call.id);
    if (!result) return;
    const wasHeld = isHeldResult(result);
    const { verdict } = await this.session.checkAction(call, { past: wasHeld ? 'held' : 'ran' });
    // The content that caused the hold may have been trimmed away, and the model could now repeat the call.
    if (wasHeld && verdict === 'allow' && !this.session.status.tainted)
      await this.filter({ source: 'history', content: '(what led to a held call)' });
  }

  private filter(input: ContextInput): Promise<FilterResult | false> {
    const key = keyOf(input);
    const ifChanged = (result: FilterResult) => result.content !== input.content && result;
    const change = this.changes.get(key) ?? this.session.filterContext(input).then(ifChanged);
    this.changes.set(key, change);
    return change;
  }
}
