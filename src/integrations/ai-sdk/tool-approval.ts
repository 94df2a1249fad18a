import type { Tool } from 'ai';
import type { ToolCall } from '../../guard/index.ts';
import type { GuardedRequest } from './request.ts';

// Version 7 asks `toolApproval` in place of a tool's `needsApproval`. Version 6 ignores it.

type Status = string | { type: string; reason?: string } | undefined;
type ForTool = (
  input: unknown,
  options: { toolCallId: string; messages: unknown; toolContext?: unknown },
) => Status | Promise<Status>;
type ForAnyTool = (options: {
  toolCall: { toolCallId: string; toolName: string; input: unknown; providerExecuted?: boolean };
}) => Status | Promise<Status>;

export type ToolApproval = ForAnyTool | Record<string, Status | ForTool>;

export async function needsOwnApproval(tool: Tool, input: unknown, options: object): Promise<boolean> {
  const { needsApproval } = tool;
  return typeof needsApproval === 'function'
    ? needsApproval(input, options as never)
    : needsApproval === true;
}

/** The stricter of the application's answer and the guard's applies. */
async function combine(request: GuardedRequest, call: ToolCall, own: Status): Promise<Status> {
  if ((typeof own === 'object' ? own?.type : own) === 'denied') return own;
  const { decision, needsPerson } = await request.decideEarly(call);
  if (decision.verdict === 'allow') return own;
  // A call that nobody can approve goes on to `execute`, which fails it with the guard's reason.
  return needsPerson ? { type: 'user-approval', reason: decision.reason } : 'not-applicable';
}

function guardEntry(request: GuardedRequest, name: string, tool: Tool, own: Status | ForTool): ForTool {
  const ownStatus: ForTool = async (input, options) => {
    if (own) return typeof own === 'function' ? own(input, options) : own;
    const { toolCallId, messages, toolContext: context } = options;
    return (await needsOwnApproval(tool, input, { toolCallId, messages, context }))
      ? 'user-approval'
      : undefined;
  };
  return async (args, options) =>
    combine(request, { id: options.toolCallId, tool: name, args }, await ownStatus(args, options));
}

export function guardToolApproval(
  request: GuardedRequest,
  tools: Record<string, Tool>,
  own: ToolApproval | undefined,
): ToolApproval {
  // A tool with no `execute` is checked when its input is validated.
  const executed = new Map(Object.entries(tools).filter(([, tool]) => tool.execute));
  if (typeof own === 'function') {
    return async (options) => {
      const { toolCallId: id, toolName: tool, input: args, providerExecuted } = options.toolCall;
      const status = await own(options);
      return executed.has(tool) && !providerExecuted ? combine(request, { id, tool, args }, status) : status;
    };
  }
  const entries = new Map(Object.entries(own ?? {}));
  for (const [name, tool] of executed) entries.set(name, guardEntry(request, name, tool, entries.get(name)));
  return Object.fromEntries(entries);
}
