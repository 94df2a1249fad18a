import type { ToolCall } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { kindOfPart, type Node, nodesAt, textAt } from './index.ts';
import type { Turn } from '../gateway/turn.ts';

/** An unknown block that looks like a call is judged as one, since the client may run it. */
export function isCall(block: Node): boolean {
  const kind = kindOfPart(block);
  return kind === 'call' || (kind === 'unknown' && typeof block.name === 'string' && 'input' in block);
}

export function toToolCall(block: Node, args: unknown = block.input): ToolCall {
  return { id: textAt(block, 'id') || undefined, tool: textAt(block, 'name'), args };
}

export function withoutToolStop(holder: Node): void {
  if (holder.stop_reason !== 'tool_use') return;
  holder.stop_reason = 'end_turn';
  if (isRecord(holder.stop_details)) holder.stop_details.type = 'end_turn';
}

/** Checks a whole message in place. */
export async function checkMessage(message: Node, turn: Turn): Promise<void> {
  const blocks = nodesAt(message, 'content', { required: true });
  const calls = blocks.filter(isCall);
  await turn.sources.readFields(message);
  for (const block of blocks) await turn.sources.readPart(block);
  for (const block of blocks) if (block.type === 'text') await turn.checkText(block, 'text');
  for (const block of nodesAt(message, 'incomplete_content'))
    await turn.checkText(block, 'text', { isAnswer: false });
  const { allowed, notice } = await turn.judgeAll(calls, (block) => toToolCall(block));
  if (!notice) return;
  // The notice goes before the calls, because the API wants a call's result straight after it.
  message.content = blocks.flatMap((block) => [
    ...(block === calls[0] ? [{ type: 'text', text: notice }] : []),
    ...(calls.includes(block) && !allowed.includes(block) ? [] : [block]),
  ]);
  if (allowed.length === 0) withoutToolStop(message);
}
