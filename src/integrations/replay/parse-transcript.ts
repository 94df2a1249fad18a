import { z } from 'zod';
import type { Origin, Source, ToolCall, ToolDefinition } from '../../guard/index.ts';
import { validateFile } from '../../util/files/index.ts';
import { fieldOf, type Locate, MantletError, type Path } from '../../util/index.ts';
import {
  anthropicFormat,
  asNode,
  chatFormat,
  formatOfMessage,
  type HistoryItem,
  MessageHistory,
  type Node,
  ShapeError,
  unseenInPart,
} from '../message-formats/index.ts';
import { normalizeBlock, normalizeMessages, TRANSCRIPT_HINT, toBlocks } from './normalize.ts';
import { listedToolSchema } from './tool-list.ts';

/** A tool's result has the id of its call. Other content has an id such as `message_3`. */
export type Step = HistoryItem & { id: string; call?: { id: string } };

/** A recorded run, in the order in which the guard would have seen it. */
export interface Transcript {
  id: string | number;
  /** `unseen` for a session of the MCP proxy. */
  task?: 'seen' | 'unseen';
  /** The folder that the agent worked in. */
  workspace?: string;
  tools: ToolDefinition[];
  steps: Step[];
}

const transcriptSchema = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  system: z.unknown().optional(),
  workspace: z.string().trim().max(4096).nullish(),
  mantlet: z
    .object({
      version: z.literal(1, 'this Mantlet reads version 1').optional(),
      task: z.enum(['seen', 'unseen']).optional(),
    })
    .optional(),
  tools: z.array(listedToolSchema).nullish(),
  documents: z.array(z.unknown()).nullish(),
  messages: z.array(z.unknown(), 'expected a list of messages'),
});

const RESULT_BLOCKS: unknown[] = ['text', 'input_text', 'output_text', 'image'];

/** A history that is read from a log, which may lack call ids and may have fields that no model ever saw. */
class TranscriptHistory extends MessageHistory {
  private readonly unanswered: ToolCall[] = [];
  private callCount = 0;

  override addFields(): void {}

  override addCall({ id, tool, args }: ToolCall): void {
    const call = { id: id || `call_${this.callCount}`, tool, args };
    this.callCount++;
    this.unanswered.push(call);
    super.addCall(call);
  }

  /** A result without an id belongs to the oldest unanswered call. */
  override addResult(id: string | undefined, holder: Node, key: string, name?: string): void {
    const index = id ? this.unanswered.findIndex((call) => call.id === id) : 0;
    const [call] = index < 0 ? [] : this.unanswered.splice(index, 1);
    const origin: Origin = {
      source: 'tool',
      tool: call?.tool ?? name ?? undefined,
      callId: call?.id ?? (id || undefined),
    };
    const content = holder[key];
    // Any other list is the tool's own JSON, even if its entries have a type such as "file".
    if (Array.isArray(content) && content.every((block) => RESULT_BLOCKS.includes(asNode(block).type)))
      this.addContent(origin, { content: content.map(normalizeBlock) }, 'content');
    else this.addValue(origin, holder, key);
  }

  /** A provider's own call is replayed like any other, so its result is too. */
  override addAssistantPart(part: Node): void {
    const isResult = String(part.type).endsWith('tool_result');
    if (isResult) this.addResult(part.tool_use_id as string | undefined, part, 'content');
    else super.addAssistantPart(part);
    const unseen = isResult && unseenInPart(part);
    if (unseen) this.add({ kind: 'unseen', text: unseen });
  }

  /** A stored session's export has what OpenAI's format cannot express under `mantlet`. */
  read(message: Node): void {
    const { source, unseen } = asNode(message.mantlet) as { source?: Source; unseen?: string };
    if (unseen !== undefined) this.add({ kind: 'unseen', text: unseen });
    if (source && /^(?:user|system|developer)$/.test(String(message.role)))
      this.addContent({ source }, message, 'content');
    else formatOfMessage(message).readMessage(message, this);
  }

  /** Removes the items that were added since the last call, and returns them with their ids. */
  take(messageId: string): Step[] {
    return this.items.splice(0).flatMap((item) => {
      const input = item.kind === 'content' ? item.input : undefined;
      // An empty message says nothing, but an empty result still shows that its call ran.
      if (input?.content === '' && input.source !== 'tool') return [];
      return { ...item, id: input?.callId ?? messageId } as Step;
    });
  }
}

/** `location` names the transcript in errors, and is its id if it has none. */
export function parseTranscript(
  value: unknown,
  location: string,
  locateInValue: Locate = () => location,
): Transcript {
  const given = Array.isArray(value) ? { messages: value } : value;
  const locate: Locate = (path) => locateInValue(Array.isArray(value) ? path.slice(1) : path);
  const transcript = validateFile(transcriptSchema, given, { locate, hint: TRANSCRIPT_HINT });
  const { id, workspace, tools, documents, messages, mantlet } = transcript;
  const formats = messages.map((message) => formatOfMessage(asNode(message)));
  const mayBeTyped = formats.every((format) => format === chatFormat || format === anthropicFormat);
  const normalized = mayBeTyped
    ? normalizeMessages(messages, locate)
    : messages.map((message) => [asNode(message)]);

  const history = new TranscriptHistory();
  const steps: Step[] = [];
  function read(id: string, at: Path, add: () => void): void {
    try {
      add();
    } catch (error) {
      if (!(error instanceof ShapeError || error instanceof RangeError)) throw error;
      const problem = error instanceof ShapeError ? error.message : 'it is nested too deeply';
      throw new MantletError(`${locate(at)}: ${at.join('.')}: ${problem}`, { hint: TRANSCRIPT_HINT });
    }
    for (const step of history.take(id)) steps.push(step);
  }
  const system = toBlocks(transcript.system, (path) => locate(['system', ...path]));
  read('system', ['system'], () => history.addMessage('system', { system }, 'system'));
  if (documents?.length) read('documents', ['documents'], () => history.addRetrieved(documents));
  for (const [index, parts] of normalized.entries())
    for (const message of parts) read(`message_${index}`, ['messages', index], () => history.read(message));
  return {
    id: id ?? location,
    task: mantlet?.task,
    workspace: workspace || undefined,
    tools: [...(tools ?? []), ...history.tools.map(({ definition }) => definition)],
    steps,
  };
}

export interface UnparsedTranscript {
  location: string;
  parse(): Transcript;
}

/** A JSON file may hold one transcript or a list of them. Each is parsed on its own, so a bad one spoils no other. */
export function splitTranscripts(value: unknown, location: string, locate: Locate): UnparsedTranscript[] {
  const isTranscript = (item: unknown) => Array.isArray(item) || fieldOf(item, 'messages') !== undefined;
  if (!Array.isArray(value) || !value.some(isTranscript))
    return [{ location, parse: () => parseTranscript(value, location, locate) }];
  return value.map((item, index) => ({
    location: `${location}[${index}]`,
    parse: () =>
      parseTranscript(item, `${location}[${index}]`, (path) => `${locate([index, ...path])}[${index}]`),
  }));
}
