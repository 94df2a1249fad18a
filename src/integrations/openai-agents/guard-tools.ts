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

// Tools are changed in place, because the SDK knows them by identity. Outside a guarded run they work as before.

type NeedsApproval = (context: RunContext, input: never, callId?: string) => Promise<boolean>;

const guardedTools = new WeakSet<Tool>();

/** A call that nobody can approve goes on, and is stopped where the tool starts. */
function guardApproval(tool: { needsApproval: NeedsApproval }): void {
  const own = tool.needsApproval;
  tool.needsApproval = async (context, input, callId) => {
    const verdict = (await currentRun.getStore()?.verdictOn(callId)) ?? 'allow';
    return verdict === 'allow' ? own(context, input, callId) : verdict === 'request';
  };
}

const guardrail = defineToolInputGuardrail({
  name: 'mantlet',
  async run({ toolCall, context }) {
    const run = currentRun.getStore();
    const call = callIn(toolCall);
    // With `preApprovalInputGuardrails`, the SDK also asks before a person has answered.
    if (!run || !call || (await run.isWaiting(call, context))) return guardrailOutput.allow();
    const notice = await run.start(call);
    return notice === undefined ? guardrailOutput.allow() : guardrailOutput.rejectContent(notice);
  },
});

/** The SDK gives the model an error's message as the result. */
async function startOrThrow(call: ToolCall): Promise<void> {
  const notice = await currentRun.getStore()?.start(call);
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
  currentRun.getStore()?.guardedTools.add(tool.type === 'function' ? tool.name : tool.type);
  if (guardedTools.has(tool)) return;
  guardedTools.add(tool);
  guardApproval(tool as FunctionTool);
  if (tool.type === 'function') tool.inputGuardrails = [...(tool.inputGuardrails ?? []), guardrail];
  else if (tool.type === 'shell') guardShell(tool);
  else if (tool.type === 'apply_patch') guardEditor(tool);
}
