import {
  type ApplyPatchOperation,
  type ApplyPatchTool,
  attachClientToolSearchExecutor,
  defineToolInputGuardrail,
  type FunctionTool,
  getClientToolSearchExecutor,
  ToolGuardrailFunctionOutputFactory as guardrailOutput,
  type HostedTool,
  type RunContext,
  type ShellTool,
  type Tool,
} from '@openai/agents';
import type { ToolCall } from '../../guard/index.ts';
import { MantletError } from '../../util/index.ts';
import { currentRun } from './guarded-run.ts';
import { callIn } from './items.ts';
import { labelOf } from './run-calls.ts';

// Tools are changed in place, because the SDK knows them by identity. Outside a guarded run they work as before.

type NeedsApproval = (context: RunContext, input: never, callId?: string) => Promise<boolean>;

const guardedTools = new WeakSet<Tool>();
/** The `invoke` of each tool that runs a guarded agent. A copy of the tool, as in a namespace, has the same one. */
export const guardedAgentTools = new WeakSet<object>();

/** Only the result of `asTool` has listeners. */
export const runsAgent = (tool: Tool): boolean => tool.type === 'function' && 'on' in tool;

/** The SDK does not say which agent a tool runs, so the guard cannot reach that agent's own tools by itself. */
function assertGuarded(tool: Tool): void {
  if (!runsAgent(tool) || guardedAgentTools.has((tool as FunctionTool).invoke)) return;
  throw new MantletError(`The tool ${tool.name} runs an agent whose calls would not be checked.`, {
    hint: 'Make the tool with guardAgent(agent).asTool(...).',
  });
}

/** The SDK treats a tool differently once its `needsApproval` is a custom function, so it is one only when it must be. */
function guardApproval(tool: Tool & { needsApproval: NeedsApproval }): void {
  let own = tool.needsApproval;
  const guarded: NeedsApproval = async (context, input, callId) =>
    (await currentRun.getStore()?.calls.needsApproval(tool, callId)) ?? own(context, input, callId);
  Object.defineProperty(tool, 'needsApproval', {
    get: () =>
      tool.type === 'computer' || currentRun.getStore()?.calls.heldTools.has(labelOf(tool)) ? guarded : own,
    set(value) {
      own = value;
    },
  });
}

/** The name under which the SDK keeps a tool's approvals. */
function approvalNameOf({ name, deferLoading }: FunctionTool, namespace: string | undefined): string {
  if (namespace && namespace !== name) return JSON.stringify(['namespaced', namespace, name]);
  return deferLoading ? JSON.stringify(['deferred_top_level', name]) : name;
}

const guardrailFor = (tool: FunctionTool) =>
  defineToolInputGuardrail({
    name: 'mantlet',
    async run({ toolCall, context }) {
      const calls = currentRun.getStore()?.calls;
      const call = callIn(toolCall);
      if (!calls || !call) return guardrailOutput.allow();
      const isApproved =
        context.isToolApproved({ toolName: approvalNameOf(tool, toolCall.namespace), callId: call.id }) ===
        true;
      // With `preApprovalInputGuardrails`, the SDK also asks before it pauses.
      if (calls.isAboutToPause(call) && !isApproved) return guardrailOutput.allow();
      const notice = await calls.start(call, { isApproved, isAgent: runsAgent(tool) });
      return notice === undefined ? guardrailOutput.allow() : guardrailOutput.rejectContent(notice);
    },
  });

/** The SDK gets this far with a call that it asked about only after approval. It gives the model an error's message. */
async function startOrThrow(call: ToolCall): Promise<void> {
  const notice = await currentRun.getStore()?.calls.start(call, { isApproved: true });
  if (notice !== undefined) throw new Error(notice);
}

function guardShell(tool: ShellTool): void {
  const { shell } = tool;
  if (!shell) return;
  tool.shell = {
    run: (action) => startOrThrow({ tool: 'shell', args: action }).then(() => shell.run(action)),
  };
}

function guardEditor(tool: ApplyPatchTool): void {
  const { editor } = tool;
  const start = (operation: ApplyPatchOperation) =>
    startOrThrow({ tool: `apply_patch.${operation.type}`, args: operation });
  tool.editor = {
    createFile: (operation, ...rest) => start(operation).then(() => editor.createFile(operation, ...rest)),
    updateFile: (operation, ...rest) => start(operation).then(() => editor.updateFile(operation, ...rest)),
    deleteFile: (operation, ...rest) => start(operation).then(() => editor.deleteFile(operation, ...rest)),
  };
}

/** A search that the application runs may return tools that no agent lists. */
function guardToolSearch(tool: HostedTool): void {
  const search = getClientToolSearchExecutor(tool);
  if (!search) return;
  attachClientToolSearchExecutor(tool, async (args) => {
    const found = await search(args);
    for (const each of [found ?? []].flat()) guardAgentTool(each);
    return found;
  });
}

export function guardAgentTool(tool: Tool): void {
  const run = currentRun.getStore();
  if (run) assertGuarded(tool);
  run?.calls.guardedTools.add(labelOf(tool));
  if (guardedTools.has(tool)) return;
  guardedTools.add(tool);
  if (tool.type === 'hosted_tool') guardToolSearch(tool);
  else guardApproval(tool as FunctionTool);
  if (tool.type === 'function') tool.inputGuardrails = [...(tool.inputGuardrails ?? []), guardrailFor(tool)];
  else if (tool.type === 'shell') guardShell(tool);
  else if (tool.type === 'apply_patch') guardEditor(tool);
}
