import { hash } from 'node:crypto';
import type { ContextInput, ToolCall, ToolDefinition } from '../../../guard/index.ts';
import {
  LiveSession,
  type Replica,
  type SessionChange,
  type SessionHeading,
  type SessionService,
} from '../../../sessions/index.ts';
import { toJsonText } from '../../../util/index.ts';
import type { History, Step } from '../../message-formats/common/history.ts';
import type { Summaries } from './summaries.ts';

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

/** What a conversation has met that its session's events do not tell. A step has `shown` if the guard changed it. */
type Note = { step: string; shown?: unknown } | { tools: string; shown: (ToolDefinition | null)[] };

interface ConversationChange {
  session?: SessionChange;
  notes: Note[];
}

/** Gives a session each step once, though a client sends them all again with every request. */
export class Conversation implements Replica<ConversationChange> {
  readonly session: LiveSession;
  /** What a request must hold to be this conversation's next: all that was read, and each call that was let out. */
  readonly expected = new Set<string>();
  /** A call was judged since the last request, so that request, sent again, would meet another state. */
  hasJudged = false;
  private readonly isNamed: boolean;
  private readonly seen = new Map<string, Promise<unknown>>();

  private tools: { key: string; shown: Promise<(ToolDefinition | null)[]> } | undefined;
  /** Kept only for a named conversation, which is stored. Any other is read again from its history. */
  private readonly notes: Note[] | undefined;

  constructor(
    private readonly service: SessionService,
    heading: SessionHeading,
  ) {
    this.session = new LiveSession(service, heading);
    this.isNamed = heading.name !== undefined;
    this.notes = this.isNamed ? [] : undefined;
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

  /** For a step of the model's own reply, which the next request will repeat. */
  markSeen(key: string, { isExpected }: { isExpected: boolean }): void {
    this.seen.set(key, Promise.resolve(AS_GIVEN));
    this.notes?.push({ step: key });
    if (isExpected) this.expected.add(key);
  }

  async takeChange(): Promise<ConversationChange | undefined> {
    const session = await this.session.takeChange();
    const notes = this.notes?.splice(0) ?? [];
    return session || notes.length > 0 ? { session, notes } : undefined;
  }

  absorb({ session, notes }: ConversationChange): void {
    if (session) this.session.absorb(session);
    for (const note of notes) {
      if ('tools' in note) this.tools = { key: note.tools, shown: Promise.resolve(note.shown) };
      else if ('step' in note)
        this.seen.set(note.step, Promise.resolve('shown' in note ? note.shown : AS_GIVEN));
    }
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
          return tool.description === description && tool.inputSchema === inputSchema ? null : tool;
        }),
      );
      this.tools = { key, shown };
      this.notes?.push({ tools: key, shown: await shown });
    }
    for (const [index, tool] of (await this.tools.shown).entries()) {
      if (tool) history.tools[index]?.replace(tool);
      history.isChanged ||= tool !== null;
    }
  }

  async readSteps(history: History, steps: KeyedStep[], turn: TurnScope): Promise<void> {
    this.hasJudged = false;
    const place: Place = {
      question: '',
      answer: '',
      hasReply: false,
      hasResult: false,
      hasAnyResult: false,
      hasAttachment: false,
    };
    for (const step of steps) {
      const source = step.kind === 'content' ? step.input.source : undefined;
      if (source === 'user') Object.assign(place, { question: step.key, hasResult: false });
      if (source === 'tool') Object.assign(place, { hasResult: true, hasAnyResult: true });
      place.hasAttachment ||= source === 'retrieved';
      place.hasReply ||= step.kind !== 'content';
      const isNew = !this.seen.has(step.key);
      if (isNew) {
        this.seen.set(step.key, this.read(step, turn, { ...place }));
        if (step.kind !== 'answer') this.expected.add(step.key);
      }
      if (step.kind === 'answer') place.answer = step.text;
      else if (source === 'user') place.answer = '';
      const shown = await this.seen.get(step.key);
      if (isNew) this.notes?.push({ step: step.key, ...(shown !== AS_GIVEN && { shown }) });
      if (shown === AS_GIVEN || step.kind !== 'content' || !step.replace) continue;
      step.replace(shown);
      history.isChanged = true;
    }
  }

  private async read(step: Step, scope: TurnScope, place: Place): Promise<unknown> {
    const { session } = this;
    if (step.kind === 'content') {
      // The user replies to the answer in this history, which need not be the latest that the model gave.
      if (step.input.source === 'user' && place.answer) await session.recordAnswer(place.answer);
      const input = await this.withSummaryMarked(step.input, scope, place);
      const { content } = await session.filterContext(input);
      return content === input.content ? AS_GIVEN : content;
    }
    if (step.kind === 'call')
      await session.checkAction(step.call, { subjects: scope.subjects, isPast: true });
    else if (await this.hasLostItsSources(step.text, scope, place))
      await session.filterContext({ source: 'history', content: step.text });
    else await session.recordAnswer(step.text);
    return AS_GIVEN;
  }

  /** The client dropped the tool results or attachments, so this answer is all that is left of what they said. */
  private async hasLostItsSources(
    answer: string,
    { answerDigest }: TurnScope,
    place: Place,
  ): Promise<boolean> {
    const wasGiven = (results: Results): Promise<boolean> =>
      this.service.journal.hasDigest(answerDigest(results, place.question, answer));
    return (
      (!place.hasResult && (await wasGiven('own'))) ||
      (!place.hasAnyResult && (await wasGiven('earlier'))) ||
      (!place.hasAttachment && wasGiven('attached'))
    );
  }

  /** Without a name, only a message before the model's first can be a summary: the history has what came after. */
  private async withSummaryMarked(
    input: ContextInput,
    scope: TurnScope,
    place: Place,
  ): Promise<ContextInput> {
    const { source, content } = input;
    if (typeof content !== 'string' || (source !== 'user' && source !== 'system')) return input;
    if (place.hasReply && !this.isNamed) return input;
    return { ...input, content: await scope.summaries.marked(content) };
  }
}

/** What a history holds before a step: the user's latest message, the answer and any tool result since then, and any result at all. */
interface Place {
  question: string;
  answer: string;
  /** Any answer or call of the model's. */
  hasReply: boolean;
  hasResult: boolean;
  hasAnyResult: boolean;
  /** An image, a document or other untrusted content that is no tool's result. */
  hasAttachment: boolean;
}

/** The tool results behind an answer: those of its own turn, only earlier ones, or none but an attachment. */
type Results = 'own' | 'earlier' | 'attached';

/** What a request's place in its conversation settles. */
export interface TurnScope {
  /** What approvals are bound to, with the current one last. */
  subjects: string[];
  summaries: Summaries;
  /** Names an answer to a message of the user's, for one API key. */
  answerDigest(results: Results, question: string, answer: string): string;
}
