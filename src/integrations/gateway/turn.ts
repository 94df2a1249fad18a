import type { Judge, ToolCall } from '../../guard/index.ts';
import {
  LinkGate,
  type LiveDecision,
  logLine,
  type SessionService,
  wayForward,
} from '../../sessions/index.ts';
import { abbreviate, lineOf, withNumbersOf } from '../../util/index.ts';
import type { Node } from '../message-formats/index.ts';
import { type Conversation, type KeyedStep, StepKeys, type TurnScope } from './conversations/conversation.ts';
import type { createConversations, Found } from './conversations/find-conversation.ts';
import type { History } from '../message-formats/common/history.ts';
import type { Identity } from './conversations/identity.ts';
import { ReplySources } from './reply-sources.ts';
import { Summaries } from './conversations/summaries.ts';

export interface TurnOptions extends Identity {
  service: SessionService;
  /** A blind judge for this request's calls. */
  judge: Judge | undefined;
}

type HeldCall = { tool: string } & Pick<
  LiveDecision,
  'verdict' | 'rule' | 'reason' | 'objections' | 'consequence' | 'approval'
>;

/** Text on its way to the client. `push` and `end` return what may go out. */
export type TextStream = Pick<LinkGate, 'push' | 'end'>;

/** Reasoning and refusals are shown to the user too, but are no part of the answer. */
interface TextOptions {
  isAnswer?: boolean;
}

/** What each conversation's log already has, since a client sends the same unknown field with every request. */
const reported = new WeakMap<Conversation, Set<string>>();

/** A shorter answer, such as "Done.", could be anyone's. */
const SHORTEST_DISTINCTIVE_ANSWER = 40;

function trustedTextOf(step: KeyedStep): string | never[] {
  const { source, content } = step.kind === 'content' ? step.input : { source: 'agent', content: '' };
  return (source === 'user' || source === 'system') && typeof content === 'string' ? content : [];
}

function scopeOf({ service, caller }: TurnOptions, { subjects }: Found): TurnScope {
  return {
    subjects,
    summaries: new Summaries(service, caller),
    answerDigest(results, question, answer) {
      const text = answer.trim();
      // The count at the end of a key changes when a client drops earlier messages.
      const asked = text.length < SHORTEST_DISTINCTIVE_ANSWER ? question.split(' ')[0] : '';
      return service.digest(`${caller} ${results} ${asked} ${text}`);
    },
  };
}

/** One request and its reply, as the guard sees them. */
export class Turn {
  /** The reply is no longer as the upstream sent it. */
  isChanged = false;
  readonly sources = new ReplySources((input, unseen) =>
    this.inTurn(async (conversation) => {
      conversation.hasJudged = true;
      await conversation.session.filterContext(input);
      await this.recordUnseen(unseen);
    }),
  );
  private readonly scope: TurnScope;
  private readonly held: HeldCall[] = [];
  private said = '';
  private hasLetCallOut = false;
  private finishing: Promise<void> | undefined;

  private constructor(
    private readonly options: TurnOptions,
    private readonly request: { keys: StepKeys; steps: KeyedStep[]; found: Found; history: History },
    /** As of this turn's latest step. Only a step may change what it knows. */
    private conversation: Conversation,
  ) {
    this.scope = scopeOf(options, request.found);
  }

  /** Filters the request in place. */
  static async begin(
    history: History,
    find: ReturnType<typeof createConversations>,
    options: TurnOptions,
  ): Promise<Turn> {
    const keys = new StepKeys();
    const steps = history.steps.map((step) => ({ ...step, key: keys.of(step) }));
    const found = find(
      options,
      steps,
      history.tools.map(({ definition }) => definition),
    );
    return found.inTurn(async (conversation) => {
      const turn = new Turn(options, { keys, steps, found, history }, conversation);
      await conversation.readTools(history);
      await conversation.readSteps(history, steps, turn.scope);
      for (const step of steps) if (step.kind === 'content') await turn.recordUnseen(step.unseen);
      return turn;
    });
  }

  get sessionId(): string {
    return this.conversation.session.id;
  }

  /** Undefined if the call may go out. Otherwise, the words that take its place. */
  async judge(call: ToolCall): Promise<string | undefined> {
    const ruling = await this.inTurn(async (conversation) => {
      const { session } = conversation;
      if (this.said) await session.recordReasoning(this.said);
      const ruling = await session.checkAction(call, {
        subjects: this.scope.subjects,
        refusedIn: this.request.found.refusedIn,
        judge: this.options.judge,
      });
      conversation.hasJudged = true;
      conversation.markSeen(this.request.keys.ofCall(call), { isExpected: ruling.verdict === 'allow' });
      return ruling;
    });
    const { verdict, rule, reason, objections, consequence, approval } = ruling;
    const line = logLine(call.tool, ruling);
    if (line) this.options.service.log(line);
    this.hasLetCallOut ||= verdict === 'allow';
    if (verdict === 'allow') return undefined;

    this.isChanged = true;
    this.held.push({ tool: call.tool, verdict, rule, reason, objections, consequence, approval });
    // The reason may quote a link, which a chat window would load or show.
    const what = await this.conversation.session.checkOutput(
      `Mantlet held a call to ${abbreviate(call.tool, 80)}, so it did not run: ${reason}`,
      { isPart: true },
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
  async checkText(holder: Node, key: string, { isAnswer = true }: TextOptions = {}): Promise<void> {
    if (!holder[key]) return;
    const { content, altered } = await this.conversation.session.checkOutput(holder[key], { isPart: true });
    if (isAnswer && typeof content === 'string') this.said += content;
    if (altered) holder[key] = withNumbersOf(holder[key], content);
    this.isChanged ||= altered;
  }

  streamText({ isAnswer = true }: TextOptions = {}): TextStream {
    const gate = new LinkGate(this.conversation.session);
    const note = (text: string): string => {
      if (isAnswer) this.said += text;
      return text;
    };
    return { push: (piece) => gate.push(piece).then(note), end: () => gate.end().then(note) };
  }

  /** Call it before the reply's last bytes go out, and again however the request ended. Never rejects. */
  finish(): Promise<void> {
    this.finishing ??= this.store();
    return this.finishing;
  }

  /** Call it within a step of the conversation. */
  private async recordUnseen(what: string | undefined): Promise<void> {
    const { conversation } = this;
    const known = reported.get(conversation) ?? new Set();
    if (what === undefined || known.has(what)) return;
    reported.set(conversation, known.add(what));
    this.options.service.log(`Not guarded: ${what}.`);
    await conversation.session.recordUnseen(`the conversation has ${what}`);
  }

  private async store(): Promise<void> {
    if (this.said.trim() !== '' && !this.hasLetCallOut) {
      await this.inTurn((conversation) => this.noteAnswer(conversation)).catch((error) =>
        this.options.service.log(`An answer could not be added to its session: ${lineOf(error)}`),
      );
    }
    await this.conversation.session.writeEntries();
    this.request.found.release?.();
  }

  private inTurn<Result>(step: (conversation: Conversation) => Result | Promise<Result>): Promise<Result> {
    return this.request.found.inTurn((conversation) => {
      this.conversation = conversation;
      return step(conversation);
    });
  }

  private async noteAnswer(conversation: Conversation): Promise<void> {
    const { said } = this;
    const { keys, steps, history } = this.request;
    const lastOf = (source: string): number =>
      steps.findLastIndex((step) => step.kind === 'content' && step.input.source === source);
    const [asked, result] = [lastOf('user'), lastOf('tool')];
    // Like a tool's result, it may be missing from a later history that still has this answer.
    const hasSideContent = history.hasSideContent || this.sources.hasSideContent;
    const earlier = result >= 0 ? 'earlier' : lastOf('retrieved') >= 0 ? 'attached' : undefined;
    const results = result > asked || hasSideContent ? 'own' : earlier;
    const digest = results && this.scope.answerDigest(results, steps[asked]?.key ?? '', said);
    if (conversation.status.tainted) await this.scope.summaries.remember(said, steps.flatMap(trustedTextOf));
    conversation.markSeen(keys.of({ kind: 'answer', text: said }), { isExpected: false });
    await conversation.session.recordAnswer(said, digest);
  }
}
