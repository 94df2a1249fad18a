import { abbreviate } from '../../core/text.ts';
import type { ToolCall } from '../../guard/types.ts';
import { LinkGate } from '../link-gate.ts';
import type { Desk } from '../live/desk.ts';
import type { Ruling } from '../live/live-session.ts';
import { logLine, wayForward } from '../live/notice.ts';
import type { Node } from '../wire-node.ts';
import {
  type Conversation,
  type KeyedStep,
  SHORTEST_TELLING,
  StepKeys,
  type TurnScope,
} from './conversation.ts';
import type { createConversations, Found } from './conversations.ts';
import type { History } from './history.ts';

export interface TurnOptions {
  desk: Desk;
  find: ReturnType<typeof createConversations>;
  /** Stands for the API key. */
  caller: string;
  name: string | undefined;
}

/** Text on its way to the client. `push` and `end` return what may go out. */
export type TextStream = Pick<LinkGate, 'push' | 'end'>;

const UNSEEN = 'The model has also read content that the gateway cannot see.';

/** One request and its reply, as the guard sees them. */
export class Turn {
  /** The reply is no longer as the upstream sent it. */
  isChanged = false;
  private readonly keys = new StepKeys();
  private readonly steps: KeyedStep[];
  private readonly found: Found;
  private readonly scope: TurnScope;
  private readonly conversation: Conversation;
  private readonly held: (Pick<Ruling, 'verdict' | 'rule' | 'reason' | 'approval'> & { tool: string })[] = [];
  private said = '';
  private hasLetCallOut = false;

  constructor(
    private readonly history: History,
    private readonly options: TurnOptions,
  ) {
    const { desk, find, caller, name } = options;
    if (history.unguarded.length > 0) history.addFixed({ source: 'retrieved', content: UNSEEN });
    this.steps = history.steps.map((step) => ({ ...step, key: this.keys.of(step) }));
    this.found = find(caller, name, this.steps);
    this.conversation = this.found.conversation;
    this.scope = {
      subjects: this.found.subjects,
      answerDigest(results, question, answer) {
        const text = answer.trim();
        // The count at the end of a key changes when a client drops earlier messages.
        const asked = text.length < SHORTEST_TELLING ? question.split(' ')[0] : '';
        return desk.digest(`${caller} ${results} ${asked} ${text}`);
      },
    };
  }

  get sessionId(): string {
    return this.conversation.session.id;
  }

  /** Filters the request in place. */
  async readRequest(): Promise<void> {
    await this.conversation.readTools(this.history);
    await this.conversation.readSteps(this.history, this.steps, this.scope);
    for (const what of this.history.unguarded) this.flag(what);
  }

  /** Undefined if the call may go out. Otherwise, the words that take its place. */
  async judge(call: ToolCall): Promise<string | undefined> {
    const { session } = this.conversation;
    if (this.said) await session.recordReasoning(this.said);
    const ruling = await session.checkAction(call, { subjects: this.scope.subjects });
    const { verdict, rule, reason, approval } = ruling;
    this.conversation.hasJudged = true;
    this.conversation.markSeen(this.keys.ofCall(call), { isExpected: verdict === 'allow' });
    const line = logLine(call.tool, ruling);
    if (line) this.options.desk.log(line);
    this.hasLetCallOut ||= verdict === 'allow';
    if (verdict === 'allow') return undefined;

    this.isChanged = true;
    this.held.push({ tool: call.tool, verdict, rule, reason, approval });
    // The reason may quote a link, which a chat window would load or show.
    const what = await session.checkOutput(
      `Mantlet held a call to ${abbreviate(call.tool, 80)}, so it did not run: ${reason}`,
    );
    const notice = `${what.content} ${wayForward(ruling, (id) => `mantlet approvals approve ${id}`)}`;
    this.said += `${this.said ? '\n\n' : ''}${notice}`;
    return notice;
  }

  /** Splits calls into those that may go out and one notice, which is empty if they all may. */
  async judgeAll<Item>(
    items: Item[],
    callOf: (item: Item) => ToolCall,
  ): Promise<{ allowed: Item[]; notice: string }> {
    const allowed: Item[] = [];
    const notices: string[] = [];
    for (const item of items) {
      const notice = await this.judge(callOf(item));
      if (notice === undefined) allowed.push(item);
      else notices.push(notice);
    }
    return { allowed, notice: notices.join('\n\n') };
  }

  /** Adds the held calls to a reply, for programs. */
  report(reply: Node): void {
    if (this.held.length > 0) reply.mantlet = { held: this.held };
  }

  /** Checks the links in a whole text of the reply, in place. */
  async checkText(holder: Node, key: string): Promise<void> {
    if (holder[key] === undefined || holder[key] === null) return;
    const { content, altered } = await this.conversation.session.checkOutput(holder[key]);
    if (typeof content === 'string') this.said += content;
    holder[key] = content;
    this.isChanged ||= altered;
  }

  streamText(): TextStream {
    const gate = new LinkGate(this.conversation.session);
    const note = (text: string): string => {
      this.said += text;
      return text;
    };
    return { push: (piece) => gate.push(piece).then(note), end: () => gate.end().then(note) };
  }

  /** The model has already read what a provider's tool returned, so the guard can only take note. */
  async readProviderItem(item: Node): Promise<void> {
    const tool = abbreviate(String(item.name ?? item.type), 80);
    this.conversation.hasJudged = true;
    await this.conversation.session.filterContext({ source: 'retrieved', tool, content: item });
  }

  flag(what: string): void {
    this.conversation.session.recordUnguarded(what);
    this.options.desk.log(`Not guarded: ${what}.`);
  }

  /** Call it once, however the request ended. */
  finish(): void {
    const { conversation, steps, said } = this;
    if (said.trim() !== '' && !this.hasLetCallOut) {
      const lastOf = (source: string): number =>
        steps.findLastIndex((step) => step.kind === 'content' && step.input.source === source);
      const [asked, result] = [lastOf('user'), lastOf('tool')];
      const results = result > asked ? 'own' : 'earlier';
      const digest = result < 0 ? undefined : this.scope.answerDigest(results, steps[asked]?.key ?? '', said);
      conversation.session.recordAnswer(said, digest);
      if (this.options.name && conversation.session.status.tainted)
        conversation.noteTaintedAnswer(said.trim());
      conversation.markSeen(this.keys.of({ kind: 'answer', text: said }), { isExpected: false });
    }
    this.found.release();
  }
}
