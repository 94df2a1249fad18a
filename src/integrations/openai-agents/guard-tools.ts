import {
  type ApplyPatchOperation,
  type ApplyPatchTool,
  defineToolInputGuardrail,
  type FunctionTool,
  ToolGuardrailFunctionOutputFactory as guardrailOutput,
  type RunContext,
  type ShellTool,
  type Tool,
} from '@openai/agents';
import type { ToolCall } from '../../guard/index.ts';
import { currentRun } from './guarded-run.ts';
import { callIn } from './items.ts';
import { labelOf } from './run-calls.ts';

// Tools are changed in place, because the SDK knows them by identity. Outside a guarded run they work as before.

type NeedsApproval = (context: RunContext, input: never, callId?: string) => Promise<boolean>;

const guardedTools = new WeakSet<Tool>();

/** The SDK treats a tool differently once its `needsApproval` is a custom function, so it is one only when it must be. */
function guardApproval(tool: Tool & { needsApproval: NeedsApproval }): void {
  let own = tool.needsApproval;
  const guarded: NeedsApproval = async (context, input, callId) =>
    (await currentRun.getStore()?.calls.needsApproval(callId)) ?? own(context, input, callId);
  Object.defineProperty(tool, 'needsApproval', {
    get: () => (currentRun.getStore()?.calls.heldTools.has(labelOf(tool)) ? guarded : own),
    set(value) {
      own = value;
    },
  });
}

/** The name under which the SDK keeps a tool's approvals. */
function approvalNameOf({ name, namespace }: { name: string; namespace?: string }): string {
  if (!namespace) return name;
  return JSON.stringify(namespace === name ? ['deferred_top_level', name] : ['namespaced', namespace, name]);
}

const guardrail = defineToolInputGuardrail({
  name: 'mantlet',
  async run({ toolCall, context }) {
    const calls = currentRun.getStore()?.calls;
    const call = callIn(toolCall);
    if (!calls || !call) return guardrailOutput.allow();
    const isApproved =
      context.isToolApproved({ toolName: approvalNameOf(toolCall), callId: call.id }) === true;
    // With `preApprovalInputGuardrails`, the SDK also asks before it pauses.
    if (calls.isAboutToPause(call) && !isApproved) return guardrailOutput.allow();
    const notice = await calls.start(call, { isApproved });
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

export function guardAgentTool(tool: Tool): void {
  if (tool.type === 'hosted_tool') return;
  currentRun.getStore()?.calls.guardedTools.add(labelOf(tool));
  if (guardedTools.has(tool)) return;
  guardedTools.add(tool);
  guardApproval(tool as FunctionTool);
  if (tool.type === 'function') tool.inputGuardrails = [...(tool.inputGuardrails ?? []), guardrail];
  else if (tool.type === 'shell') guardShell(tool);
  else if (tool.type === 'apply_patch') guardEditor(tool);
}
