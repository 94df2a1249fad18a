import { hash } from 'node:crypto';
import { toJsonText } from '../../core/json.ts';
import type { ToolCall, ToolDefinition } from '../../guard/types.ts';
import type { Desk } from '../live/desk.ts';
import { LiveSession } from '../live/live-session.ts';
import type { History, Step } from './history.ts';

/** A step, named so that it is recognised when a later request repeats it. */
export type KeyedStep = Step & { key: string };

/** Names steps by what they hold, and by how many like them came before. */
export class StepKeys {
  private readonly counts = new Map<string, number>();

  ofCall({ id, tool }: ToolCall): string {
    return this.count(`call ${id} ${tool}`);
  }

  of(step: Step): string {
    if (step.kind === 'call') return this.ofCall(step.call);
    if (step.kind === 'answer') return this.count(hash('sha256', `answer ${step.text.trim()}`, 'base64'));
    const { source, tool, callId, content } = step.input;
    const text = typeof content === 'string' ? content : toJsonText(content);
    return this.count(hash('sha256', `${JSON.stringify([source, tool, callId])}${text}`, 'base64'));
  }

  private count(name: string): string {
    const count = (this.counts.get(name) ?? 0) + 1;
    this.counts.set(name, count);
    return `${name} ${count}`;
  }
}

const AS_GIVEN = Symbol('as given');

/** Gives a session each step once, though a client sends them all again with every request. */
export class Conversation {
  readonly session: LiveSession;
  /** What a request must hold to be this conversation's next: all that was read, and each call that was let out. */
  readonly expected = new Set<string>();
  /** A call was judged since the last request, so that request, sent again, would meet another state. */
  hasJudged = false;
  private readonly seen = new Map<string, Promise<unknown>>();
  private tools: { key: string; shown: Promise<(ToolDefinition | undefined)[]> } | undefined;

  constructor(
    private readonly desk: Desk,
    name?: string,
  ) {
    this.session = new LiveSession(desk, { channel: 'gateway', name });
  }

  get characters(): number {
    return this.session.characters;
  }

  /** For a step of the model's own reply, which the next request will repeat. */
  markSeen(key: string, { isExpected }: { isExpected: boolean }): void {
    this.seen.set(key, Promise.resolve(AS_GIVEN));
    if (isExpected) this.expected.add(key);
  }

  /** The application chooses the tools, so a definition that changes is scanned again, and not held. */
  async readTools(history: History): Promise<void> {
    if (history.tools.length === 0) return;
    const definitions = history.tools.map(({ definition }) => definition);
    const key = JSON.stringify(definitions);
    if (this.tools?.key !== key) {
      const shown = this.session.registerTools(definitions, { accept: true }).then((tools) =>
        tools.map((tool, index) => {
          const { description, inputSchema } = definitions[index] ?? {};
          return tool.description === description && tool.inputSchema === inputSchema ? undefined : tool;
        }),
      );
      this.tools = { key, shown };
    }
    for (const [index, tool] of (await this.tools.shown).entries()) {
      if (tool) history.tools[index]?.replace(tool);
      history.isChanged ||= tool !== undefined;
    }
  }

  async readSteps(history: History, steps: KeyedStep[], turn: TurnScope): Promise<void> {
    this.hasJudged = false;
    let question = '';
    let hasResult = false;
    for (const step of steps) {
      if (step.kind === 'content' && step.input.source === 'user') [question, hasResult] = [step.key, false];
      hasResult ||= step.kind === 'content' && step.input.source === 'tool';
      if (!this.seen.has(step.key)) {
        this.seen.set(step.key, this.read(step, turn, hasResult ? undefined : question));
        if (step.kind !== 'answer') this.expected.add(step.key);
      }
      const shown = await this.seen.get(step.key);
      if (shown === AS_GIVEN || step.kind !== 'content' || !step.replace) continue;
      step.replace(shown);
      history.isChanged = true;
    }
  }

  /** `bareQuestion` is the user's message before an answer that no tool result stands behind. */
  private async read(
    step: Step,
    { subjects, answerDigest }: TurnScope,
    bareQuestion?: string,
  ): Promise<unknown> {
    const { session } = this;
    if (step.kind === 'content') {
      const { content } = await session.filterContext(step.input);
      return content === step.input.content ? AS_GIVEN : content;
    }
    if (step.kind === 'call') await session.checkAction(step.call, { subjects, isPast: true });
    else if (
      bareQuestion !== undefined &&
      (await this.desk.journal.hasDigest(answerDigest(bareQuestion, step.text)))
    ) {
      // The client dropped the tool results, so this answer is all that is left of what they said.
      await session.filterContext({ source: 'history', content: step.text });
    } else session.recordAnswer(step.text);
    return AS_GIVEN;
  }
}

/** What a request's place in its conversation settles. */
export interface TurnScope {
  /** What approvals are bound to, with the current one last. */
  subjects: string[];
  /** Names an answer to a message of the user's, for one API key. */
  answerDigest(question: string, answer: string): string;
}
