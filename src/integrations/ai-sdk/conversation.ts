import type { ContextInput, FilterResult, Guard, Session, ToolCall } from '../../guard/index.ts';
import { isCleanAnswer, recordPastCall, rememberCleanAnswer } from '../frameworks/index.ts';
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

  rememberIfClean(text: string): void {
    const { guard, scope, messages } = this.request;
    if (!this.session.status.tainted)
      rememberCleanAnswer(guard, { scope, userTexts: textsOfRole(messages, 'user'), text });
  }

  /** If tool results were dropped or summarised, what the model wrote is all that is left of them, so it is untrusted. */
  private async readUnverifiedText(parts: SdkPart[], index: number, turnHasResult: boolean): Promise<void> {
    const { guard, scope, messages } = this.request;
    const isKnownClean = () =>
      !this.session.status.tainted &&
      isCleanAnswer(guard, {
        scope,
        userTexts: textsOfRole(messages.slice(0, index), 'user'),
        text: visibleText(parts, ''),
      });
    const isUnverified = !turnHasResult && !parts.some(({ type }) => type === 'tool-call') && !isKnownClean();
    for (const { text, providerOptions } of parts) {
      const isSummary = providerOptions?.anthropic?.type === 'compaction';
      if (text !== undefined && (isUnverified || isSummary))
        await this.filter({ source: 'history', content: text });
    }
  }

  private async readPastCall(call: ToolCall, results: SdkPart[]): Promise<void> {
    const result = results.find(({ toolCallId }) => toolCallId === call.id);
    if (result) await recordPastCall(this.session, call, isHeldResult(result));
  }

  private filter(input: ContextInput): Promise<FilterResult | false> {
    const key = keyOf(input);
    const ifChanged = (result: FilterResult) => result.content !== input.content && result;
    const change = this.changes.get(key) ?? this.session.filterContext(input).then(ifChanged);
    this.changes.set(key, change);
    return change;
  }
}
