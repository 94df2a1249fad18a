import type { Judge, ToolCall } from '../../guard/index.ts';
import {
  approveCommand,
  heldCallLogLine,
  howToAllow,
  LinkFilter,
  type SessionService,
} from '../../sessions/index.ts';
import { abbreviate, oneLineMessage, restoreExactNumbers } from '../../util/index.ts';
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

interface TurnOptions {
  service: SessionService;
  findConversation: ReturnType<typeof createConversationFinder>;
  identity: RequestIdentity;
  judge: Judge | undefined;
  /** For a request in a coding agent's session. Its user approves from another folder, so they need the state folder. */
  agent: (AgentRequest & Pick<CodingAgent, 'standInFor'> & { home: string }) | undefined;
}

const FOR_SESSION = 'With --session, the approval lasts for the same operation and target.';

/** Text on its way to the client. `push` and `end` return the text that may be sent now. */
export type TextStream = Pick<LinkFilter, 'push' | 'end'>;

/** Checks one request and its reply, in any format. */
export class GatewayTurn {
  /** Whether the reply differs from what the upstream sent. */
  isChanged = false;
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
  /** The reply's text so far, without reasoning and refusals. */
  private answer = '';
  private hasAllowedCall = false;
  private finishing: Promise<void> | undefined;

  constructor(
    private readonly history: MessageHistory,
    private readonly options: TurnOptions,
  ) {
    const { service, findConversation, identity, agent } = options;
    this.keyOf = createItemKeys(agent?.summary);
    // Reasoning matters only for the calls beside it, and those in a history have already been decided.
    const items = (agent ?? history).items.filter(({ kind }) => kind !== 'reasoning');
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

  /** Returns undefined if the call is allowed, and otherwise the notice that replaces it. */
  async checkCall(call: ToolCall): Promise<string | undefined> {
    const { subjects, refusalApplies } = this.found;
    const { judge, service, agent } = this.options;
    const decision = await this.use(async (conversation) => {
      const { session } = conversation;
      if (this.answer) await session.recordReasoning(this.answer);
      if (agent) conversation.prepareCall(call, agent);
      const decision = await session.checkAction(call, { subjects, refusalApplies, judge });
      const key = this.keyOf({ kind: 'call', call });
      conversation.isAheadOfRequest = true;
      conversation.remember({ step: key });
      if (decision.verdict === 'allow') conversation.expected.add(key);
      return decision;
    });
    const { verdict, rule, reason, objections, consequence, approval } = decision;
    const line = heldCallLogLine(call.tool, decision);
    if (line) service.log(line);
    this.hasAllowedCall ||= verdict === 'allow';
    if (verdict === 'allow') return undefined;

    this.isChanged = true;
    this.held.push({ tool: call.tool, verdict, rule, reason, objections, consequence, approval });
    const why = `Mantlet held a call to ${abbreviate(call.tool, 80)}, so it did not run: ${reason}`;
    // The reason may quote a link, which a chat window would load or show.
    const { content } = await this.conversation.session.checkOutput(why, { isPart: true });
    const command = (id: string) =>
      agent ? approveCommand(id, agent.home) : `mantlet approvals approve ${id}`;
    const forSession = agent && approval?.state === 'pending' ? [FOR_SESSION] : [];
    const notice = [content, howToAllow(decision, command), ...forSession].join(' ');
    this.answer += `${this.answer ? '\n\n' : ''}${notice}`;
    return notice;
  }

  /** Returns the allowed calls, and one notice for all the others. The notice is empty if none was held. */
  async checkCalls<Call>(calls: Call[], read: (call: Call) => ToolCall) {
    const allowed: Call[] = [];
    const notices: string[] = [];
    for (const call of calls) {
      const notice = await this.checkCall(read(call));
      if (notice === undefined) allowed.push(call);
      else notices.push(notice);
    }
    return { allowed, notice: notices.join('\n\n') };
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

  private async save(): Promise<void> {
    if (this.answer.trim() !== '' && !this.hasAllowedCall) {
      await this.use((conversation) => this.recordAnswer(conversation)).catch((error) =>
        this.options.service.log(`An answer could not be added to its session: ${oneLineMessage(error)}`),
      );
    }
    await this.conversation.session.writeEvents();
    this.found.release?.();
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
