import type { ToolCall } from '../../../guard/types.ts';
import { type Node, nodesAt, textAt } from '../../wire-node.ts';
import type { Turn } from '../turn.ts';

const MODELS_OWN =
  /^(?:text|thinking|redacted_thinking|tool_use|fallback|tool_search_tool_result)$|_tool_use$/;

/** A block that holds what someone other than the model wrote: a search result, a fetched page, a summary. */
export function isProviderResult({ type }: Node): boolean {
  return !MODELS_OWN.test(String(type));
}

export function toToolCall(block: Node, args: unknown = block.input): ToolCall {
  return { id: textAt(block, 'id') || undefined, tool: textAt(block, 'name'), args };
}

export function withoutToolStop(holder: Node): void {
  if (holder.stop_reason === 'tool_use') holder.stop_reason = 'end_turn';
}

/** Checks a whole message in place. */
export async function checkMessage(message: Node, turn: Turn): Promise<void> {
  const blocks = nodesAt(message, 'content', { required: true });
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  for (const block of blocks) {
    if (block.type === 'text') await turn.checkText(block, 'text');
    else if (isProviderResult(block)) await turn.readProviderItem(block);
  }
  const { allowed, notice } = await turn.judgeAll(calls, (block) => toToolCall(block));
  if (!notice) return;
  // The notice goes before the calls, because the API wants a call's result straight after it.
  message.content = blocks.flatMap((block) => [
    ...(block === calls[0] ? [{ type: 'text', text: notice }] : []),
    ...(calls.includes(block) && !allowed.includes(block) ? [] : [block]),
  ]);
  if (allowed.length === 0) withoutToolStop(message);
}
