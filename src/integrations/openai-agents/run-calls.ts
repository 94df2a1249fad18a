import type { AgentOutputItem, ModelRequest, RunContext, Tool } from '@openai/agents';
import type { ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { canonicalJson, MantletError } from '../../util/index.ts';
import {
  type AdapterSettings,
  type AgentConversation,
  CallHeldError,
  GuardedCall,
  keyOfCall,
} from '../frameworks/index.ts';
import { claimApproval, storeRequest } from './approval-claims.ts';
import { callIn, isHostedShell, noticeAsResult, qualifiedName } from './items.ts';

const UNCHECKED = `${HELD_NOTICE} Why: It came from a model that the guard was not given.`;

/** A function's own name, or any other tool's type. */
export const labelOf = (tool: Tool | ModelRequest['tools'][number]): string =>
  tool.type === 'function' ? tool.name : tool.type;

export const labelOfCall = (item: { type?: string; name?: string }): string =>
  item.type === 'function_call' ? String(item.name) : String(item.type).replace(/_call$/, '');

/** The calls of one run. Each is checked when the model makes it, and its tool asks here before it runs. */
export class RunCalls {
  /** The labels of the tools that ask here, and of those that have a call which is not allowed. */
  readonly guardedTools = new Set<string>();
  readonly heldTools = new Set<string>();
  hasStarted = false;
  /** Has the approvals that the SDK knows of. */
  context: RunContext | undefined;
  /** The ids of the calls that the SDK has just been told to ask a person about. */
  private readonly requested = new Set<string | undefined>();

  constructor(
    private readonly settings: AdapterSettings,
    private readonly conversation: AgentConversation,
  ) {}

  /** Checks all calls of a reply before any of them runs. A hand-off only changes who answers, so it is not checked. */
  async check({ tools, handoffs }: ModelRequest, output: AgentOutputItem[]): Promise<void> {
    for (const item of output) {
      const call = callIn(item);
      if (!call || handoffs.some(({ toolName }) => toolName === call.tool)) continue;
      const tool = tools.find((offered) =>
        offered.type === 'function'
          ? qualifiedName(offered) === call.tool
          : item.type === `${offered.type}_call`,
      );
      if (tool && isHostedShell(tool)) continue;
      const checked = { key: keyOfCall(call), call, isNew: true };
      const { decision, needsPerson } = await GuardedCall.check(this.conversation, this.settings, checked);
      if (decision.verdict === 'allow') continue;
      if (tool && !this.canStop(tool, call.id, needsPerson)) throw new CallHeldError(decision);
      // The SDK would ask a person about arguments that it cannot parse.
      if (needsPerson || decision.layer !== 'guard') this.heldTools.add(labelOfCall(item));
    }
  }

  /** A computer has no way to fail one call. It can wait for a person, unless the SDK counts the call as approved. */
  private canStop(tool: ModelRequest['tools'][number], callId: string, needsPerson: boolean): boolean {
    if (!this.guardedTools.has(labelOf(tool))) return false;
    if (tool.type !== 'computer') return true;
    return needsPerson && this.context?.isToolApproved({ toolName: tool.name, callId }) !== true;
  }

  /** For a tool's `needsApproval`. Undefined leaves it to the tool. A call that nobody can approve is stopped at its start. */
  async needsApproval(tool: Tool, callId: string | undefined): Promise<boolean | undefined> {
    const guarded = await this.find(({ id }) => id === callId);
    if (!guarded && tool.type === 'computer' && this.settings.guard.mode !== 'shadow')
      throw new MantletError(UNCHECKED, { hint: 'Run the agent with the guarded runner.' });
    if (!guarded) return undefined;
    if (!guarded.needsPerson) return guarded.decision.verdict === 'allow' ? undefined : false;
    await storeRequest(this.settings.guard, guarded.record);
    guarded.record.isRequested = true;
    this.requested.add(callId);
    return true;
  }

  /** Whether the SDK is about to pause for this call. It is true once. */
  isAboutToPause({ id }: ToolCall): boolean {
    return this.requested.delete(id);
  }

  /** Call it just before the tool. Returns a notice if the call must not run. */
  async start(
    call: ToolCall,
    { isApproved, isAgent = false }: { isApproved: boolean; isAgent?: boolean },
  ): Promise<string | undefined> {
    // A shell and an editor are not told the id, and the SDK blanks arguments that do not fit the tool's schema.
    const guarded = await this.find(
      ({ id, tool, args }) =>
        (call.id ?? id) === id &&
        tool === call.tool &&
        (call.args === '' || canonicalJson(args) === canonicalJson(call.args)),
    );
    if (!guarded) return this.settings.guard.mode === 'shadow' ? undefined : UNCHECKED;
    this.hasStarted = true;
    // An agent is entered again when it is resumed. Two equal calls of a shell or an editor find the same record.
    if (guarded.record.progress && (isAgent || call.id === undefined)) return undefined;
    // After `alwaysApprove`, the SDK approves calls that nobody was asked about.
    if (isApproved && guarded.record.isRequested) await guarded.approve();
    const notice = await guarded.start((record) => claimApproval(this.settings.guard, record));
    if (notice !== undefined) this.conversation.skip(noticeAsResult(guarded.call, notice));
    return notice;
  }

  private find(matches: (call: ToolCall) => boolean): Promise<GuardedCall | undefined> {
    return GuardedCall.findLast(this.conversation, this.settings, matches);
  }
}
