import {
  type Decision,
  failed,
  type Guard,
  grantApproval,
  type NextStep,
  type RegisteredTool,
  readCall,
  type Session,
  type SessionOptions,
  settingsOf,
  spendApproval,
  type ToolCall,
  type ToolDefinition,
} from '../../guard/index.ts';
import { modelJudge } from '../../models/index.ts';
import { withoutClock } from '../../sessions/index.ts';
import { CallHeldError } from './call-held-error.ts';
import { CleanAnswers } from './clean-answers.ts';
import { Conversation } from './conversation.ts';
import { answeredCalls, type Message, textsOf } from '../message-formats/ai-sdk/messages.ts';
import type { Model } from './model.ts';
import { unseenInOptions, unseenInProviderTool } from '../message-formats/ai-sdk/unseen-content.ts';

export interface AgentGuardOptions {
  /** The default is balanced, with no policy and no model. */
  guard?: Guard;
  /**
   * What an `ask` does. `hold`, the default, tells the model and lets it go on. `request` ends the step with
   * the SDK's own `tool-approval-request`. A function is awaited, and the call runs if it returns true.
   */
  onAsk?: 'hold' | 'request' | ((call: ToolCall, decision: Decision) => boolean | Promise<boolean>);
  /** Sees every decision, allowed or held. */
  onDecision?: (call: ToolCall, decision: Decision) => void | Promise<void>;
  /** Makes the agent's own model the judge of calls in doubt. It may clear one, and is shown no tool's result. */
  judge?: boolean;
  /** Enables Verify's third tier, which costs two more calls to the agent's model for each call in doubt. */
  counterfactual?: boolean;
  /** For the session that each request gets: its scope, workspace and rollback hooks. */
  session?: Pick<SessionOptions, 'scope' | 'workspace' | 'hooks'>;
}

/** What a request holds before its first step. */
interface RequestInput {
  messages: Message[];
  providerOptions: unknown;
  /** By name, the ids of the tools that a provider defines. */
  providerTools: Map<string, string>;
  describeTools(): Promise<ToolDefinition[]>;
}

/** The guard's side of one `generateText` or `streamText` call. Nothing in it outlives that call. */
export class GuardedRequest {
  readonly session: Session;
  readonly conversation: Conversation;
  /** Set at each step: its model, unguarded, and a way to ask that for the step again. */
  step: { model: Model; nextStep: NextStep } | undefined;
  private readonly options: AgentGuardOptions & { guard: Guard };
  private readonly input: RequestInput;
  private readonly resumed: Set<string>;
  private readonly tools = new Map<string, RegisteredTool>();
  private opened: Promise<void> | undefined;

  constructor(options: GuardedRequest['options'], input: RequestInput) {
    this.options = options;
    this.input = input;
    this.session = options.guard.session(options.session);
    const cleanAnswers = new CleanAnswers(options.guard, options.session?.scope);
    this.conversation = new Conversation(this.session, cleanAnswers, input.providerTools);
    this.resumed = new Set(answeredCalls(input.messages, true).map(({ id = '' }) => id));
  }

  open(): Promise<void> {
    const { messages, providerOptions, providerTools, describeTools } = this.input;
    this.opened ??= (async () => {
      for (const definition of await describeTools()) await this.register(definition);
      await this.conversation.open(messages);
      // An approved call is checked before the first step, so this cannot wait for that.
      await this.conversation.noteUnseen([
        ...unseenInOptions(providerOptions),
        ...[...providerTools.values()].flatMap(unseenInProviderTool),
      ]);
      for (const refused of answeredCalls(messages, false)) await this.closeQuestion(refused);
    })();
    return this.opened;
  }

  /** The tools are the application's own for this request, so a description that it changes is accepted. */
  async register(definition: ToolDefinition): Promise<ToolDefinition> {
    const key = JSON.stringify([definition.name, definition.description, definition.inputSchema]);
    if (!this.tools.has(key)) {
      const [registered] = await this.session.registerTools([definition], { accept: true });
      if (registered) this.tools.set(key, registered);
    }
    return this.tools.get(key) ?? definition;
  }

  /** Whether the history claims that a person approved this call. The claim itself proves nothing. */
  isResumed({ id = '' }: ToolCall): boolean {
    return this.resumed.has(id);
  }

  /** A callback that throws holds the call, and does not end the request. */
  async decide(call: ToolCall): Promise<Decision> {
    const { onAsk, onDecision, judge, counterfactual } = this.options;
    const { step } = this;
    await this.open();
    const check = (): Promise<Decision> =>
      this.session.checkAction(call, {
        judge: judge && step ? modelJudge(step.model) : undefined,
        nextStep: counterfactual ? step?.nextStep : undefined,
      });
    try {
      if (this.resumed.delete(call.id ?? '') && (await this.closeQuestion(call)))
        await this.session.approve(call);
      let decision = await check();
      if (
        decision.verdict === 'ask' &&
        typeof onAsk === 'function' &&
        (await onAsk(call, decision)) === true
      ) {
        await this.session.approve(call);
        decision = await check();
      }
      await onDecision?.(call, decision);
      return decision;
    } catch (error) {
      return failed(error);
    }
  }

  /** Whether a person was really asked about this call. Either answer uses the question up. */
  private async closeQuestion(call: ToolCall): Promise<boolean> {
    const read = readCall(call);
    return 'call' in read && spendApproval(settingsOf(this.options.guard), this.subjectOf(call), read.call);
  }

  /** Notes that a person is being asked, so that only an answer to this very question counts, and only once. */
  async requestApproval(call: ToolCall): Promise<boolean> {
    if (this.options.onAsk !== 'request') return false;
    await grantApproval(settingsOf(this.options.guard), this.subjectOf(call), call);
    return true;
  }

  hold(decision: Decision): CallHeldError {
    const error = new CallHeldError(decision);
    this.conversation.notices.add(error.message);
    return error;
  }

  /**
   * The answer comes in a later request, so the conversation stands in for the session. With no scope, only the
   * system prompt may say whose it is.
   */
  private subjectOf({ id }: ToolCall): string {
    const scope = this.options.session?.scope;
    const { messages } = this.input;
    const whose = scope || textsOf(messages, ['system']).map(withoutClock);
    return JSON.stringify(['pending', whose, id, textsOf(messages, ['user'])]);
  }
}
