import type { Origin, Session } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import type { CleanAnswers } from './clean-answers.ts';
import { callIn, type Message, type Part, partsOf, saidIn, textIn } from '../message-formats/ai-sdk/messages.ts';
import { textOfFile, withFileText } from '../message-formats/ai-sdk/text-files.ts';
import { type Unseen, unseenInAttachment, unseenInProviderCall, unseenInReply } from '../message-formats/ai-sdk/unseen-content.ts';

/** Gives a session each message once, though the SDK sends them all again at every step. */
export class Conversation {
  /** The results that this request gave its held calls. They are the guard's own words. */
  readonly notices = new Set<string>();
  /** By tool, whether the provider itself has run every call to it in this request. */
  readonly isRunByProvider = new Map<string, boolean>();
  /** By name, the ids of the tools that a provider defines. */
  private readonly providerTools: Map<string, string>;
  private readonly session: Session;
  private readonly cleanAnswers: CleanAnswers;
  private messages: Message[] = [];
  private hasUnseen = false;
  private readonly filtered = new Map<string, Promise<unknown>>();

  constructor(session: Session, cleanAnswers: CleanAnswers, providerTools: Map<string, string>) {
    this.providerTools = providerTools;
    this.session = session;
    this.cleanAnswers = cleanAnswers;
  }

  /** Reads what came before this request, with the calls that were made there. */
  async open(messages: Message[]): Promise<void> {
    this.messages = messages;
    const results = messages.flatMap(partsOf).filter(({ type }) => type === 'tool-result');
    let hasSeenResult = false;
    for (const [index, message] of messages.entries()) {
      if (message.role === 'user') {
        hasSeenResult = false;
        // A second "yes" answers another proposal, so the guard must read it again.
        for (const { text } of partsOf(message)) this.filtered.delete(keyOf({ source: 'user' }, text));
      }
      hasSeenResult ||= partsOf(message).some((part) => part.type === 'tool-result' && !wasHeld(part));
      if (message.role !== 'assistant') {
        await this.filterMessage(message);
        continue;
      }
      const isAnswer = !partsOf(message).some(({ type }) => type === 'tool-call');
      // Where tool results were dropped, what the agent wrote is all that is left of what they said.
      const isUnverified =
        isAnswer &&
        !hasSeenResult &&
        (this.session.status.tainted ||
          !this.cleanAnswers.has(messages.slice(0, index), saidIn(partsOf(message))));
      for (const part of partsOf(message)) {
        await this.readOwnPart(part);
        const result = results.find(({ toolCallId }) => toolCallId === part.toolCallId);
        if (part.type === 'tool-call' && result) {
          await this.readPastCall(part, wasHeld(result));
        } else if (part.type === 'tool-result') {
          await this.filterResult(part);
        } else if (part.text !== undefined && (isUnverified || isSummary(part))) {
          await this.filter({ source: 'history' }, part.text);
        }
      }
      if (isAnswer) await this.session.recordAnswer(textIn(message));
    }
  }

  /** Tells the session that the model has content that the guard was not shown. */
  async noteUnseen(found: Unseen[]): Promise<void> {
    for (const { reason, onlyTaints } of found) {
      if (onlyTaints) await this.filter({ source: 'retrieved' }, '(content that cannot be read)');
      else if (!this.hasUnseen) {
        this.hasUnseen = true;
        await this.session.recordUnseen(reason);
      }
    }
  }

  /** Remembers a reply that no untrusted content shaped, so that it does not taint the next request. */
  noteReply(said: string): void {
    if (!this.session.status.tainted) this.cleanAnswers.add(this.messages, said);
  }

  /** The prompt as the model should see it. */
  async filterPrompt(messages: Message[]): Promise<Message[]> {
    const prompt: Message[] = [];
    for (const message of messages) prompt.push(await this.filterMessage(message));
    return prompt;
  }

  /** A tool that the provider ran has already been read by the model, in the same step as its next call. */
  async readReplyPart(part: Part & { result?: unknown }): Promise<void> {
    const { toolName = '', providerExecuted = false } = part;
    if (part.type === 'tool-call')
      this.isRunByProvider.set(toolName, providerExecuted && this.isRunByProvider.get(toolName) !== false);
    await this.readOwnPart(part);
    if (part.type === 'tool-result')
      await this.filter({ source: 'tool', tool: part.toolName, callId: part.toolCallId }, part.result);
  }

  private async readPastCall(part: Part, isHeld: boolean): Promise<void> {
    const { verdict } = await this.session.checkAction(callIn(part), { past: isHeld ? 'held' : 'ran' });
    // What it was held for may have been trimmed away, and the model could now repeat it.
    if (isHeld && verdict === 'allow' && !this.session.status.tainted)
      await this.filter({ source: 'history' }, '(what led to a held call)');
  }

  /** In the model's own message, a result is one that the provider gave it. */
  private async readOwnPart(part: Part): Promise<void> {
    const { type, toolName = '', providerExecuted } = part;
    const isProviders = providerExecuted === true || (type === 'tool-result' && !wasHeld(part));
    await this.noteUnseen(
      isProviders ? unseenInProviderCall(toolName, this.providerTools.get(toolName)) : unseenInReply(part),
    );
  }

  private filter<Content>(origin: Origin, content: Content): Promise<Content> {
    const key = keyOf(origin, content);
    const result =
      this.filtered.get(key) ??
      this.session.filterContext({ ...origin, content }).then((seen) => seen.content);
    this.filtered.set(key, result);
    return result as Promise<Content>;
  }

  private async filterMessage(message: Message): Promise<Message> {
    const { role, content } = message;
    const origin: Origin | undefined = role === 'system' || role === 'user' ? { source: role } : undefined;
    if (typeof content === 'string')
      return origin ? { ...message, content: await this.filter(origin, content) } : message;
    const parts: Part[] = [];
    for (const part of content) {
      if (part.type === 'tool-result') parts.push(await this.filterResult(part));
      else if (origin) parts.push(await this.filterPart(origin, part));
      else {
        // `prepareStep` may have added it since the request was opened.
        await this.noteUnseen(unseenInReply(part));
        parts.push(part);
      }
    }
    return { ...message, content: parts };
  }

  private async filterPart(origin: Origin, part: Part): Promise<Part> {
    if (part.type === 'text') return { ...part, text: await this.filter(origin, part.text) };
    // The user may attach a file that anyone wrote.
    const fileOrigin: Origin = origin.source === 'tool' ? origin : { source: 'retrieved' };
    const text = textOfFile(part);
    if (text !== undefined) {
      const seen = await this.filter(fileOrigin, text);
      return seen === text ? part : withFileText(part, seen);
    }
    await this.noteUnseen(unseenInAttachment(part));
    // The guard cannot read an image or a file, but the model can, so it still taints the session.
    await this.filter(fileOrigin, '(an attachment)');
    return part;
  }

  private async filterResult(part: Part): Promise<Part> {
    const { output, toolName: tool, toolCallId: callId } = part;
    if (output?.value === undefined) {
      const isEmpty = /^(?:execution-denied|(?:error-)?(?:text|json))$/.test(output?.type ?? '');
      if (!isEmpty) await this.noteUnseen([{ reason: 'a result is in a form that it cannot read' }]);
      return part;
    }
    const origin: Origin = { source: 'tool', tool, callId };
    const withValue = (value: unknown): Part => ({ ...part, output: { ...output, value } });
    // Any tool could imitate a notice, so one from an earlier request keeps only its fixed words.
    if (wasHeld(part))
      return withValue(
        [...this.notices].find((notice) => String(output.value).includes(notice)) ?? HELD_NOTICE,
      );
    if (output.type !== 'content') return withValue(await this.filter(origin, output.value));
    const parts: Part[] = [];
    for (const inner of output.value as Part[]) parts.push(await this.filterPart(origin, inner));
    return withValue(parts);
  }
}

function keyOf(origin: Origin, content: unknown): string {
  return JSON.stringify([origin, content]);
}

/** Anthropic's summary of the messages that it dropped. */
function isSummary({ providerOptions }: Part): boolean {
  return (providerOptions as { anthropic?: { type?: string } } | undefined)?.anthropic?.type === 'compaction';
}

function wasHeld({ output }: Part): boolean {
  return (
    output?.type === 'execution-denied' ||
    (output?.type === 'error-text' && String(output.value).includes(HELD_NOTICE))
  );
}
