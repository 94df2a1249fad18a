import {
  type Decision,
  failureDecision,
  type Guard,
  grantApproval,
  type NextStep,
  readCall,
  type Session,
  settingsOf,
  spendApproval,
  type ToolCall,
  type ToolDefinition,
} from '../../guard/index.ts';
import { modelJudge } from '../../models/index.ts';
import { withoutCurrentTime } from '../../sessions/index.ts';
import { toJsonText } from '../../util/index.ts';
import { type AdapterOptions, CallHeldError, decideCall } from '../frameworks/index.ts';
import { type SdkMessage, unseenInOptions, unseenInProviderTool } from '../message-formats/index.ts';
import {
  answeredCalls,
  describeTool,
  initialMessages,
  type SdkCallOptions,
  textsOfRole,
} from './call-options.ts';
import { SdkConversation } from './conversation.ts';
import type { SdkModel } from './next-step.ts';

export interface AgentGuardOptions extends AdapterOptions {
  /**
   * What an `ask` does. `hold`, the default, tells the model and lets it go on. `request` ends the step with
   * the SDK's own `tool-approval-request`. A function is awaited, and the call runs if it returns true.
   */
  onAsk?: AdapterOptions['onAsk'];
  /** Makes the agent's own model the judge of uncertain calls. It may allow one, and sees no tool result. */
  judge?: boolean;
  /** Tests why the model made an uncertain call by repeating the step, which costs two more calls to the model. */
  counterfactual?: boolean;
}

/** The guard's state for one `generateText` or `streamText` call. Nothing in it outlives that call. */
export class GuardedRequest {
  readonly session: Session;
  readonly conversation: SdkConversation;
  /** The current step's unguarded model, and a way to repeat the step with it. */
  step: { model: SdkModel; nextStep: NextStep } | undefined;
  private readonly messages: SdkMessage[];
  private readonly resumed: Set<string>;
  private readonly tools = new Map<string, ToolDefinition | undefined>();
  private readonly earlyDecisions = new Map<string, Decision>();
  private opened: Promise<void> | undefined;

  constructor(
    private readonly guard: Guard,
    private readonly options: AgentGuardOptions,
    private readonly call: SdkCallOptions,
  ) {
    this.messages = initialMessages(call);
    this.session = guard.session(options.session);
    const request = { guard, scope: options.session?.scope, messages: this.messages };
    this.conversation = new SdkConversation(this.session, request);
    this.resumed = new Set(answeredCalls(this.messages, { approved: true }).map(({ id = '' }) => id));
  }

  open(): Promise<void> {
    this.opened ??= this.readRequest();
    return this.opened;
  }

  private async readRequest(): Promise<void> {
    const { conversation, call } = this;
    for (const [name, tool] of Object.entries(call.tools ?? {})) {
      if (tool.type === 'provider') conversation.providerTools.set(name, tool.id);
      await this.register(await describeTool(name, tool));
    }
    await conversation.readHistory();
    // An approved call is checked before the first step, so this cannot wait for that step.
    const unseenInTools = [...conversation.providerTools.values()].flatMap(unseenInProviderTool);
    await conversation.readContent([...unseenInOptions(call.providerOptions), ...unseenInTools]);
    const refused = answeredCalls(this.messages, { approved: false });
    for (const refusedCall of refused) await this.takeApprovalRequest(refusedCall);
  }

  /** The application chooses this request's tools, so a description that it changes is accepted. */
  async register({ name, description, inputSchema, annotations }: ToolDefinition): Promise<ToolDefinition> {
    const definition = { name, description, inputSchema, annotations };
    const key = JSON.stringify([name, description, inputSchema]);
    if (!this.tools.has(key))
      this.tools.set(key, (await this.session.registerTools([definition], { accept: true }))[0]);
    return this.tools.get(key) ?? definition;
  }

  /** Decides before the SDK's approval flow, and keeps the decision for the tool's `execute`. */
  async decideEarly(call: ToolCall): Promise<{ decision: Decision; needsPerson: boolean }> {
    // The history claims that a person approved this call. The claim itself proves nothing.
    const isResumed = this.resumed.has(call.id ?? '');
    const decision = await this.decide(call);
    this.earlyDecisions.set(toJsonText(call), decision);
    // Version 6 drops an approved call that no longer needs approval, and it would never reach `execute`.
    const needsPerson = isResumed || (decision.verdict === 'ask' && (await this.requestApproval(call)));
    return { decision, needsPerson };
  }

  takeEarlyDecision(call: ToolCall): Decision | undefined {
    const decision = this.earlyDecisions.get(toJsonText(call));
    this.earlyDecisions.delete(toJsonText(call));
    return decision;
  }

  async decide(call: ToolCall): Promise<Decision> {
    const { options, step } = this;
    await this.open();
    try {
      return await decideCall(this.session, call, options, {
        judge: options.judge && step ? modelJudge(step.model) : undefined,
        nextStep: options.counterfactual ? step?.nextStep : undefined,
        wasApproved: this.resumed.delete(call.id ?? '') && (await this.takeApprovalRequest(call)),
      });
    } catch (error) {
      return failureDecision(error);
    }
  }

  /** Returns whether approval was really requested for this call. Either answer uses that request up. */
  private async takeApprovalRequest(call: ToolCall): Promise<boolean> {
    const read = readCall(call);
    return 'call' in read && spendApproval(settingsOf(this.guard), this.subjectOf(call), read.call);
  }

  /** Records that a person is being asked, so that only an answer about this exact call counts, and only once. */
  private async requestApproval(call: ToolCall): Promise<boolean> {
    if (this.options.onAsk !== 'request') return false;
    await grantApproval(settingsOf(this.guard), this.subjectOf(call), call);
    return true;
  }

  hold(decision: Decision): CallHeldError {
    const error = new CallHeldError(decision);
    this.conversation.notices.add(error.message);
    return error;
  }

  /**
   * The answer comes in a later request, with a new session, so the approval is bound to the conversation. Without a
   * scope, only the system prompt can tell one user from another.
   */
  private subjectOf({ id }: ToolCall): string {
    const owner = this.options.session?.scope || textsOfRole(this.messages, 'system').map(withoutCurrentTime);
    return JSON.stringify(['pending', owner, id, textsOfRole(this.messages, 'user')]);
  }
}
