import type { Session } from '../../guard/session/session.ts';
import type { Origin } from '../../guard/types.ts';
import { HELD_NOTICE } from '../held-notice.ts';
import { callIn, type Message, type Part, partsOf, textIn } from './messages.ts';

/** Gives a session each message once, though the SDK sends them all again at every step. */
export class Conversation {
  /** The results that this request gave its held calls. They are the guard's own words. */
  readonly notices = new Set<string>();
  private readonly session: Session;
  private readonly filtered = new Map<string, Promise<unknown>>();

  constructor(session: Session) {
    this.session = session;
  }

  /** Reads what came before this request, with the calls that were made there. */
  async open(messages: Message[]): Promise<void> {
    const results = messages.flatMap(partsOf).filter(({ type }) => type === 'tool-result');
    let hasSeenResult = false;
    for (const message of messages) {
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
      for (const part of partsOf(message)) {
        const result = results.find(({ toolCallId }) => toolCallId === part.toolCallId);
        if (part.type === 'tool-call' && result) {
          await this.session.checkAction(callIn(part), { past: wasHeld(result) ? 'held' : 'ran' });
        } else if (part.type === 'tool-result') {
          await this.filterResult(part);
        } else if (part.text !== undefined && !hasSeenResult && isAnswer) {
          // Where a turn's tool results were dropped, its answer is all that is left of what they said.
          await this.filter({ source: 'history' }, part.text);
        }
      }
      if (isAnswer) await this.session.recordAnswer(textIn(message));
    }
  }

  /** The prompt as the model should see it. */
  async filterPrompt(messages: Message[]): Promise<Message[]> {
    const prompt: Message[] = [];
    for (const message of messages) prompt.push(await this.filterMessage(message));
    return prompt;
  }

  /** A tool that the provider ran has already been read by the model, in the same step as its next call. */
  async readProviderResult(part: { toolName: string; toolCallId: string; result: unknown }): Promise<void> {
    await this.filter({ source: 'tool', tool: part.toolName, callId: part.toolCallId }, part.result);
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
      else parts.push(origin ? await this.filterPart(origin, part) : part);
    }
    return { ...message, content: parts };
  }

  private async filterPart(origin: Origin, part: Part): Promise<Part> {
    if (part.text !== undefined) return { ...part, text: await this.filter(origin, part.text) };
    // The guard cannot read an image or a file, but the model can, so it still taints the session.
    await this.filter(origin.source === 'tool' ? origin : { source: 'retrieved' }, '(an attachment)');
    return part;
  }

  private async filterResult(part: Part): Promise<Part> {
    const { output, toolName: tool, toolCallId: callId } = part;
    if (output?.value === undefined) return part;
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

function wasHeld({ output }: Part): boolean {
  return (
    output?.type === 'execution-denied' ||
    (output?.type === 'error-text' && String(output.value).includes(HELD_NOTICE))
  );
}
