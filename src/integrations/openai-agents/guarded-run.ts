import { AsyncLocalStorage } from 'node:async_hooks';
import type { AgentOutputItem, ModelRequest, RunContext } from '@openai/agents';
import type { ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { canonicalJson } from '../../util/index.ts';
import {
  type AdapterSettings,
  type AgentConversation,
  CallHeldError,
  GuardedCall,
  keyOfCall,
} from '../frameworks/index.ts';
import { callIn, noticeAsResult, qualifiedName, readItems, unseenInRequest } from './items.ts';

const UNCHECKED = `${HELD_NOTICE} Why: It came from a model that the guard was not given.`;

/** Agents and tools are shared by all users, so they find the run that they are working for here. */
export const currentRun = new AsyncLocalStorage<GuardedRun>();

/** One `runner.run`, with its hand-offs and the agents that its tools run. */
export class GuardedRun {
  /** The tools that ask the guard before they run: a function's own name, or any other tool's type. */
  readonly guardedTools = new Set<string>();
  hasStartedTool = false;

  constructor(
    readonly settings: AdapterSettings,
    readonly conversation: AgentConversation,
  ) {}

  /** Returns the request as the model should see it. */
  async filterRequest(request: ModelRequest): Promise<ModelRequest> {
    const { settings, conversation } = this;
    const tools: ModelRequest['tools'] = [];
    for (const tool of request.tools) {
      if (tool.type !== 'function') tools.push(tool);
      else {
        const definition = {
          name: qualifiedName(tool),
          description: tool.description,
          inputSchema: tool.parameters,
        };
        const { description = '', inputSchema } = await conversation.register(settings, definition);
        tools.push({ ...tool, description, parameters: inputSchema as typeof tool.parameters });
      }
    }
    const { input: given } = request;
    const input =
      typeof given === 'string' ? [{ role: 'user' as const, content: given }] : structuredClone(given);
    const history = readItems(input, request.systemInstructions);
    await conversation.read(settings, history);
    await conversation.read(settings, unseenInRequest(request));
    return { ...request, tools, input: history.isChanged ? input : given };
  }

  /** Removes leaking links from the reply, and checks all its calls before any of them runs. */
  async readReply({ tools, handoffs }: ModelRequest, output: AgentOutputItem[]): Promise<void> {
    const { settings, conversation } = this;
    const messages = output.flatMap((item) =>
      'role' in item && item.role === 'assistant' ? [item.content] : [],
    );
    await conversation.readReply(settings, readItems(output), messages);

    const offered = new Map(
      tools.map((tool) => [tool.type === 'function' ? qualifiedName(tool) : tool.type, tool]),
    );
    for (const item of output) {
      const call = callIn(item);
      if (!call || handoffs.some(({ toolName }) => toolName === call.tool)) continue;
      const name = item.type === 'function_call' ? call.tool : String(item.type).replace(/_call$/, '');
      const tool = offered.get(name);
      if (tool?.type === 'shell' && (tool.environment?.type ?? 'local') !== 'local') continue;
      const guarded = await GuardedCall.check(conversation, settings, {
        key: keyOfCall(call),
        call,
        isNew: true,
      });
      // A computer can wait for a person, but has no way to fail one call.
      const isGuarded = !tool || this.guardedTools.has(tool.type === 'function' ? tool.name : tool.type);
      const canHold = isGuarded && (tool?.type !== 'computer' || guarded.needsPerson);
      // Nothing would stop this tool, so the run must stop.
      if (guarded.decision.verdict !== 'allow' && !canHold) throw new CallHeldError(guarded.decision);
    }
  }

  /** For a tool's `needsApproval`, which is told only the call's id and parsed arguments. */
  async verdictOn(callId: string | undefined): Promise<'allow' | 'request' | 'hold'> {
    const guarded = await this.find(({ id }) => id === callId);
    if (guarded?.decision.verdict === 'allow' && !guarded.needsPerson) return 'allow';
    if (!guarded?.needsPerson) return 'hold';
    guarded.record.isRequested = true;
    return 'request';
  }

  /** Whether the SDK is going to ask a person about this call, and has yet to. */
  async isWaiting({ id: callId = '', tool: toolName }: ToolCall, context: RunContext): Promise<boolean> {
    const guarded = await this.find(({ id }) => id === callId);
    return guarded?.record.isRequested === true && context.isToolApproved({ toolName, callId }) === undefined;
  }

  /** Call it once the SDK has the approvals that it wants. Returns a notice if the call must not run. */
  async start(call: ToolCall): Promise<string | undefined> {
    const matches = ({ id, tool, args }: ToolCall) =>
      (call.id ?? id) === id && tool === call.tool && canonicalJson(args) === canonicalJson(call.args);
    const guarded = await this.find(matches);
    if (!guarded) return UNCHECKED;
    this.hasStartedTool = true;
    // The SDK never repeats a finished call, so this one is an agent that is being resumed.
    if (guarded.record.progress) return undefined;
    // The SDK lets a call that it asked about get this far only if it was approved. `alwaysApprove` skips the asking.
    if (guarded.record.isRequested) await guarded.approve();
    const notice = await guarded.start();
    if (notice !== undefined) this.conversation.skip(noticeAsResult(guarded.call, notice));
    return notice;
  }

  private find(matches: (call: ToolCall) => boolean): Promise<GuardedCall | undefined> {
    return GuardedCall.findLast(this.conversation, this.settings, matches);
  }
}
