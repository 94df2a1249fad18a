import type { Judge, ToolCall } from '../../guard/index.ts';
import { errorForLog } from '../../monitoring/index.ts';
import {
  approvalStatus,
  approveCommand,
  endUserNotice,
  howToAllow,
  LinkFilter,
  type LiveDecision,
  type NoticeSettings,
  type SessionService,
} from '../../sessions/index.ts';
import { abbreviate, distinct, restoreExactNumbers } from '../../util/index.ts';
import {
  type JsonNode,
  type MessageHistory,
  ReplySources,
  responsesFormat,
} from '../message-formats/index.ts';
import type { AgentRequest, CodingAgent } from './coding-agents/coding-agent.ts';
import { AnswerContext } from './conversations/answer-context.ts';
import type { GatewayConversation } from './conversations/conversation.ts';
import type { createConversationFinder, FoundConversation } from './conversations/find-conversation.ts';
import { createItemKeys, type KeyedItem, textFrom } from './conversations/history-keys.ts';
import type { RequestIdentity } from './conversations/identity.ts';
import { Summaries } from './conversations/summaries.ts';
import { withMarkedNotices } from './marked-notices.ts';

interface TurnOptions {
  service: SessionService;
  findConversation: ReturnType<typeof createConversationFinder>;
  identity: RequestIdentity;
  judge: Judge | undefined;
  /** For a request in a coding agent's session. Its user approves from another folder, so they need the state folder. */
  agent: (AgentRequest & Pick<CodingAgent, 'standInFor'> & { home: string }) | undefined;
  notices: NoticeSettings;
  /** How long held calls wait for their answers. `signal` aborts when the client leaves. */
  wait: { seconds: number; signal: AbortSignal } | undefined;
}

/** Once it is not waiting, a call is allowed unless it has a `notice` to replace it. */
export interface CallOutcome {
  isWaiting: boolean;
  notice?: string;
}

const FOR_SESSION = 'With --session, the approval lasts for the same operation and target.';

const paragraphs = (texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n\n');

/** Text on its way to the client. `push` and `end` return the text that may be sent now. */
export type TextStream = Pick<LinkFilter, 'push' | 'end'>;

/** Checks one request and its reply, in any format. */
export class GatewayTurn {
  /** Whether the reply differs from what the upstream sent. */
  isChanged = false;
  /** Whether the reply is paused until a person answers. */
  isWaiting = false;
  readonly sources = new ReplySources((input, unseen) =>
    this.use(async (conversation) => {
      conversation.isAheadOfRequest = true;
      await conversation.session.filterContext(input);
      await conversation.recordUnseen(unseen);
    }),
  );
  private readonly keyOf: ReturnType<typeof createItemKeys>;
  private readonly items: KeyedItem[];
  private readonly found: FoundConversation;
  private readonly context: AnswerContext;
  private readonly summaries: Summaries;
  /** The copy that `use` last gave this turn. It may be read at any time, but changed only inside `use`. */
  private conversation!: GatewayConversation;
  private readonly held: object[] = [];
  private readonly heldCalls: ToolCall[] = [];
  /** The reply's text so far, without reasoning and refusals. */
  private answer = '';
  private readonly waiting: { checked: CallOutcome; call: ToolCall; key: string; decision: LiveDecision }[] =
    [];
  private deadline: number | undefined;
  private hasAllowedCall = false;
  private finishing: Promise<void> | undefined;

  constructor(
    private readonly history: MessageHistory,
    private readonly options: TurnOptions,
  ) {
    const { service, findConversation, identity, agent, notices } = options;
    this.keyOf = createItemKeys(agent?.summary);
    // Reasoning matters only for the calls beside it, and those in a history have already been decided.
    const read = (agent ?? history).items.filter(({ kind }) => kind !== 'reasoning');
    const items = withMarkedNotices(read, notices);
    const tools = history.tools.map(({ definition }) => definition);
    this.items = items.map((item) => ({ key: this.keyOf(item), item }));
    this.found = findConversation(identity, this.items, tools, agent !== undefined);
    this.context = new AnswerContext(service, identity.caller);
    this.summaries = new Summaries(service, identity.caller);
  }

  /** Filters the request in place, and returns the id of its session. Call it before any other method. */
  filterRequest(): Promise<string> {
    const { history, items, found, summaries, context } = this;
    const { agent } = this.options;
    return this.use(async (conversation) => {
      await conversation.readRequest(history, items, { subjects: found.subjects, summaries, context, agent });
      return conversation.session.id;
    });
  }

  /** Whether a held call may wait for its answer, which keeps the reply open. */
  get canWait(): boolean {
    return this.options.wait !== undefined;
  }

  /** If the call `isWaiting`, its outcome is known only after `waitForAnswers`. */
  async checkCall(call: ToolCall): Promise<CallOutcome> {
    const key = this.keyOf({ kind: 'call', call });
    const decision = await this.use(async (conversation) => {
      if (this.answer) await conversation.session.recordReasoning(this.answer);
      const decision = await this.decide(conversation, call, key);
      conversation.remember({ step: key });
      return decision;
    });
    const checked = { isWaiting: this.canWait && decision.approval?.state === 'pending' };
    if (checked.isWaiting) this.waiting.push({ checked, call, key, decision });
    else await this.conclude(checked, call, decision);
    return checked;
  }

  /**
   * Waits for the answers to all waiting calls together, with no hold on the session. Approvals are spent only after
   * that, so that an answer can be reversed meanwhile, and a client that leaves spends none.
   */
  async waitForAnswers({ hasFailed = false } = {}): Promise<void> {
    const { service, wait } = this.options;
    const waiting = this.waiting.splice(0);
    if (!wait || waiting.length === 0) return;
    const ids = waiting.flatMap(({ decision }) => decision.approval?.id ?? []);
    this.deadline ??= Date.now() + wait.seconds * 1000;
    this.isWaiting = true;
    const approvals = hasFailed
      ? undefined
      : await service.approvals.waits.forAnswers(ids, this.deadline, wait.signal);
    this.isWaiting = false;
    for (const { checked, call, key, decision } of waiting) {
      const approval = approvals?.find(({ id }) => id === decision.approval?.id);
      const answered = approvals ? { ...decision, approval: approval && approvalStatus(approval) } : decision;
      const released = approval?.state === 'approved' ? await this.release(call, key) : undefined;
      await this.conclude(checked, call, released ?? answered);
    }
  }

  /** Returns the allowed calls, and one notice for all the others. The notice is empty if none was held. */
  async checkCalls<Call>(calls: Call[], read: (call: Call) => ToolCall) {
    const { answer } = this;
    const checked: CallOutcome[] = [];
    for (const call of calls) checked.push(await this.checkCall(read(call)));
    await this.waitForAnswers();
    const notice = paragraphs(distinct(checked.map((call) => call.notice)));
    this.answer = paragraphs([answer, notice]);
    return { allowed: calls.filter((_call, index) => checked[index]?.notice === undefined), notice };
  }

  standInFor(heldCall: JsonNode): JsonNode | undefined {
    return this.options.agent?.standInFor?.(heldCall);
  }

  /** Returns whether a reply's item is a `compaction`. */
  async noteCompaction(item: JsonNode): Promise<boolean> {
    const text = responsesFormat.compactionText(item);
    if (text !== undefined) await this.use(async (conversation) => conversation.noteOwnCompaction(text));
    return text !== undefined;
  }

  /** Lists the held calls in the reply, for programs to read. */
  reportHeldCalls(reply: JsonNode): void {
    if (this.held.length > 0) reply.mantlet = { held: this.held };
  }

  /** Checks the links in a complete text, in place. Reasoning and refusals are shown too, but are not the answer. */
  async checkText(parent: JsonNode, key: string, { isAnswer = true } = {}): Promise<void> {
    if (!parent[key]) return;
    const { content, altered } = await this.conversation.session.checkOutput(parent[key], { isPart: true });
    if (isAnswer && typeof content === 'string') this.answer += content;
    if (altered) parent[key] = restoreExactNumbers(parent[key], content);
    this.isChanged ||= altered;
  }

  streamText({ isAnswer = true } = {}): TextStream {
    const links = new LinkFilter(this.conversation.session);
    const collect = (text: string): string => {
      if (isAnswer) this.answer += text;
      return text;
    };
    return { push: (piece) => links.push(piece).then(collect), end: () => links.end().then(collect) };
  }

  /** Call it before the reply's last bytes are sent, and again however the request ended. Never rejects. */
  finish(): Promise<void> {
    this.finishing ??= this.save();
    return this.finishing;
  }

  private async decide(conversation: GatewayConversation, call: ToolCall, key: string) {
    const { subjects, refusalApplies } = this.found;
    const { judge, agent } = this.options;
    if (agent) conversation.prepareCall(call, agent);
    const decision = await conversation.session.checkAction(call, { subjects, refusalApplies, judge });
    conversation.isAheadOfRequest = true;
    if (decision.verdict === 'allow') conversation.expected.add(key);
    return decision;
  }

  /** Checks an approved call again, since the session or the policy may have changed. Undefined if the client has left. */
  private async release(call: ToolCall, key: string): Promise<LiveDecision | undefined> {
    await this.options.service.policy.refresh();
    return this.use(async (conversation) => {
      if (this.options.wait?.signal.aborted) return undefined;
      const { session } = conversation;
      session.followPolicy();
      const decision = await this.decide(conversation, call, key);
      if (decision.verdict === 'allow' && decision.rule !== 'approved')
        await session.spendApproval(call, this.found.subjects);
      return decision;
    });
  }

  private async conclude(checked: CallOutcome, call: ToolCall, decision: LiveDecision): Promise<void> {
    const { tool } = call;
    const { verdict, rule, reason, objections, consequence, approval } = decision;
    checked.isWaiting = false;
    this.hasAllowedCall ||= verdict === 'allow';
    if (verdict === 'allow') return;
    this.isChanged = true;
    this.held.push({ tool, verdict, rule, reason, objections, consequence, approval });
    this.heldCalls.push(call);
    const { agent, notices } = this.options;
    checked.notice = agent
      ? await this.operatorNotice(tool, decision, agent.home)
      : endUserNotice(decision, notices);
    this.answer = paragraphs([this.answer, checked.notice]);
  }

  /** A coding agent's user is its operator, so they are told the reason and the command. */
  private async operatorNotice(tool: string, decision: LiveDecision, home: string): Promise<string> {
    const why = `Mantlet held a call to ${abbreviate(tool, 80)}, so it did not run: ${decision.reason}`;
    // The reason may quote a link, which a chat window would load or show.
    const { content } = await this.conversation.session.checkOutput(why, { isPart: true });
    const forSession = decision.approval?.state === 'pending' ? [FOR_SESSION] : [];
    return [content, howToAllow(decision, (id) => approveCommand(id, home)), ...forSession].join(' ');
  }

  private async save(): Promise<void> {
    if (this.answer.trim() !== '' && !this.hasAllowedCall) {
      await this.use((conversation) => this.recordAnswer(conversation)).catch((error) =>
        this.options.service.log(`An answer could not be added to its session: ${errorForLog(error)}`),
      );
    }
    await this.conversation.session.writeEvents();
    await this.found.release?.(this.heldCalls);
  }

  private async recordAnswer(conversation: GatewayConversation): Promise<void> {
    const { answer, history } = this;
    if (conversation.status.tainted) {
      const trusted = history.items.flatMap((item) => textFrom(item, 'user', 'system') ?? []);
      await this.summaries.remember(answer, trusted);
    }
    conversation.remember({ step: this.keyOf({ kind: 'answer', text: answer }) });
    // Nobody is shown what a sub-agent says, or a summary, so no yes can apply to it.
    if ((this.options.agent?.role ?? 'main') !== 'main') return;
    const hasOutsideContent = history.hasContentOutsideMessages || this.sources.hasContentOutsideMessages;
    await conversation.session.recordAnswer(answer, this.context.digestOf(answer, hasOutsideContent));
  }

  private use<Result>(work: (conversation: GatewayConversation) => Promise<Result>): Promise<Result> {
    return this.found.use((conversation) => {
      this.conversation = conversation;
      return work(conversation);
    });
  }
}
