import type { Origin, Source, ToolCall } from '../../guard/index.ts';
import { recordOrEmpty } from '../../util/index.ts';
import {
  chatFormat,
  formatOfMessage,
  type JsonNode,
  MessageHistory,
  ShapeError,
  unseenInPart,
} from '../message-formats/index.ts';
import { normalizeBlock } from './normalize.ts';

/** Any other entry of a list is the tool's own JSON, even if it has a type such as "file". */
function isResultBlock(entry: unknown): boolean {
  const { type, text, content } = recordOrEmpty(entry);
  const isText = type === 'text' || type === 'input_text' || type === 'output_text';
  return type === 'image' || type === 'input_image' || (isText && typeof (text ?? content) === 'string');
}

/** A history that is read from a log, in which calls may lack ids. */
export class TranscriptHistory extends MessageHistory {
  private readonly unanswered: ToolCall[] = [];
  private callCount = 0;

  /** A log has fields of its own, such as timestamps, which no model saw. */
  override addFields(): void {}

  override addCall({ id, tool, args }: ToolCall): void {
    const call = { id: id || `call_${this.callCount}`, tool, args };
    this.callCount++;
    this.unanswered.push(call);
    super.addCall(call);
  }

  /** A result without an id belongs to the oldest unanswered call. */
  override addResult(id: string | undefined, parent: JsonNode, key: string, name?: string): void {
    const index = id ? this.unanswered.findIndex((call) => call.id === id) : 0;
    const [call] = index < 0 ? [] : this.unanswered.splice(index, 1);
    const tool = call?.tool ?? name ?? undefined;
    const origin: Origin = { source: 'tool', tool, callId: call?.id ?? (id || undefined) };
    const content = parent[key];
    if (Array.isArray(content) && content.every(isResultBlock))
      this.addContent(origin, { content: content.map(normalizeBlock) }, 'content');
    else this.addValue(origin, parent, key);
  }

  /** A provider's own call is replayed like any other, so its result is too. */
  override addAssistantPart(part: JsonNode): void {
    const isResult = String(part.type).endsWith('tool_result');
    if (isResult) this.addResult(part.tool_use_id as string | undefined, part, 'content');
    else super.addAssistantPart(part);
    const unseen = isResult && unseenInPart(part);
    if (unseen) this.add({ kind: 'unseen', text: unseen });
  }

  /** A stored session's export has what OpenAI's format cannot express under `mantlet`. */
  read(message: JsonNode): void {
    const { source, unseen } = recordOrEmpty(message.mantlet) as { source?: Source; unseen?: string };
    if (formatOfMessage(message) === chatFormat && typeof message.role !== 'string')
      throw new ShapeError('expected a message with a role, or an item of a known type');
    if (unseen !== undefined) this.add({ kind: 'unseen', text: unseen });
    if (source && /^(?:user|system|developer)$/.test(String(message.role)))
      this.addContent({ source }, message, 'content');
    else formatOfMessage(message).readMessage(message, this);
  }
}
