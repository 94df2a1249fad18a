import type { ContextInput, Source, ToolCall, ToolDefinition } from '../../guard/index.ts';
import { validateFile, warnOfKeys } from '../../util/files/index.ts';
import { fieldOf, isRecord, type Locate, MantletError, type Path, tidy } from '../../util/index.ts';
import {
  attachmentText,
  groupBlocks,
  kindOfPart,
  unseenInAttachment,
  unseenInPart,
} from '../message-formats/index.ts';
import { type Block, blocksSchema, type Message, transcriptSchema, writtenBlocksSchema } from './normalize.ts';

export type Step =
  | { kind: 'content'; id: string; input: ContextInput }
  | { kind: 'call'; call: ToolCall & { id: string } }
  | { kind: 'reasoning' | 'answer'; text: string }
  /** `text` names content that the model had and the transcript does not show. */
  | { kind: 'unseen'; text: string };

/** A recorded run, in the order in which the guard would have met it. */
export interface Transcript {
  id: string | number;
  /** `unseen` for a session of the MCP proxy. */
  task?: 'seen' | 'unseen';
  /** The folder that the agent worked in. */
  workspace?: string;
  tools: ToolDefinition[];
  steps: Step[];
}

function blocksOf(content: unknown): Block[] | undefined {
  if (content === undefined || content === null) return [];
  const blocks = blocksSchema.safeParse(typeof content === 'string' ? [content] : content);
  return blocks.success ? blocks.data : undefined;
}

function textOf(block: Block): string | undefined {
  const text = block.text ?? block.thinking ?? (block.type === 'text' ? block.content : undefined);
  return typeof text === 'string' ? text : undefined;
}

function joinText(blocks: Block[]): string {
  return blocks.flatMap((block) => textOf(block) ?? []).join('\n');
}

/** Text blocks become their text. Anything else is JSON that a tool returned, and stays as it is. */
function resultOf(content: unknown): unknown {
  const blocks = typeof content === 'string' ? undefined : blocksOf(content);
  const isText = blocks?.every(
    (block) => block.type === 'image' || (block.type && textOf(block) !== undefined),
  );
  return blocks && isText ? joinText(blocks) : content;
}

/** Collects steps, and pairs each result with its call: by id, or in order where a log has none. */
function createStepList() {
  const steps: Step[] = [];
  const unanswered: { id: string; tool: string }[] = [];
  let calls = 0;
  return {
    steps,
    addCall(id: string | null | undefined, tool: string, args: unknown): void {
      const call = { id: id || `call_${calls}`, tool, args };
      calls++;
      unanswered.push(call);
      steps.push({ kind: 'call', call });
    },
    addResult(place: string, id: string | null | undefined, content: unknown, name?: string | null): void {
      const index = id ? unanswered.findIndex((call) => call.id === id) : 0;
      const [call] = index < 0 ? [] : unanswered.splice(index, 1);
      const callId = call?.id ?? (id || undefined);
      const input = {
        source: 'tool' as const,
        tool: call?.tool ?? name ?? undefined,
        callId,
        content: resultOf(content),
      };
      steps.push({ kind: 'content', id: callId ?? place, input });
    },
  };
}
type StepList = ReturnType<typeof createStepList>;

function addRetrieved(list: StepList, id: string, content: unknown): void {
  list.steps.push({ kind: 'content', id, input: { source: 'retrieved', content } });
}

function addUnseen(list: StepList, what: string | undefined): void {
  if (what !== undefined) list.steps.push({ kind: 'unseen', text: what });
}

/** As at the gateway, a block that is neither text nor the model's own is untrusted content. */
function addOtherBlock(list: StepList, id: string, block: Block): void {
  const kind = kindOfPart(block);
  if (kind === 'attachment') addRetrieved(list, id, attachmentText(block));
  else if (kind === 'retrieved' || kind === 'unknown') addRetrieved(list, id, block);
  addUnseen(list, unseenInPart(block));
}

function addAssistant(list: StepList, id: string, message: Message, blocks: Block[]): void {
  const uses = blocks.filter(({ type }) => type?.endsWith('tool_use'));
  const legacy = message.function_call ? [{ function: message.function_call }] : [];
  const calls: NonNullable<Message['tool_calls']> = [...(message.tool_calls ?? []), ...legacy];
  const isAnswer = uses.length + calls.length === 0;
  const said = blocks.filter(({ type }) => isAnswer && type !== 'thinking');
  const thought = [message.reasoning_content, joinText(blocks.filter((block) => !said.includes(block)))]
    .join('\n')
    .trim();
  if (thought) list.steps.push({ kind: 'reasoning', text: thought });

  for (const block of blocks) {
    if (uses.includes(block)) list.addCall(block.id, block.name ?? '', block.input);
    else if (block.type?.endsWith('tool_result')) {
      list.addResult('', block.tool_use_id, block.content);
      addUnseen(list, unseenInPart(block));
    } else addOtherBlock(list, id, block);
  }
  for (const { id: callId, function: named, args } of calls) {
    if (typeof named === 'string') list.addCall(callId, named, args);
    else list.addCall(callId, named.name, named.arguments);
  }
  if (joinText(said)) list.steps.push({ kind: 'answer', text: joinText(said) });
}

function addUser(list: StepList, id: string, source: Source, blocks: Block[]): void {
  for (const block of blocks) {
    if (block.type === 'tool_result') list.addResult(id, block.tool_use_id, block.content);
    else if (block.type === 'document' || block.type === 'search_result') {
      const content =
        isRecord(block.source) && block.source.type === 'text' ? block.source.data : resultOf(block.content);
      addRetrieved(list, id, content || attachmentText(block));
      if (!content) addUnseen(list, unseenInAttachment(block));
    } else addOtherBlock(list, id, block);
  }
  const texts = blocks.filter((block) => kindOfPart(block) === 'text');
  for (const group of groupBlocks(texts, (block) => textOf(block) ?? '')) {
    const content = joinText(group);
    if (content) list.steps.push({ kind: 'content', id, input: { source, content } });
  }
}

const HINT =
  'A transcript is {"messages": [...]} or a bare list of messages, in OpenAI, Anthropic or AgentDojo form.';

/** `place` names the transcript in errors, and stands in for a missing id. */
export function parseTranscript(
  value: unknown,
  place: string,
  locateInValue: Locate = () => place,
): Transcript {
  const given = Array.isArray(value) ? { messages: value } : value;
  const locate: Locate = (path) => locateInValue(Array.isArray(value) ? path.slice(1) : path);
  function writtenBlocks(content: unknown, ...at: Path): Block[] | undefined {
    const tidied = tidy(writtenBlocksSchema, content);
    warnOfKeys(tidied.notes, (path) => locate([...at, ...path]));
    return blocksOf(tidied.value) ?? blocksOf(content);
  }
  const { id, system, workspace, tools, documents, messages, mantlet } = validateFile(
    transcriptSchema,
    given,
    {
      locate,
      hint: HINT,
    },
  );
  const list = createStepList();
  addUser(list, 'system', 'system', writtenBlocks(system, 'system') ?? []);
  if (documents?.length) addRetrieved(list, 'documents', documents);

  for (const [index, message] of messages.entries()) {
    const { role, content, error } = message;
    const messageId = `message_${index}`;
    addUnseen(list, message.mantlet?.unseen);
    if (role === 'tool' || role === 'function') {
      list.addResult(
        messageId,
        message.tool_call_id,
        typeof error === 'string' && error ? error : content,
        message.name,
      );
      continue;
    }
    const at = ['messages', index, 'content'];
    const blocks = writtenBlocks(content, ...at);
    if (!blocks)
      throw new MantletError(`${locate(at)}: ${at.join('.')}: expected text or a list of blocks`, {
        hint: HINT,
      });
    // Calls in a form that is not read here would otherwise look like a run with no calls.
    const unread = blocks.find(({ type = '' }) => /call/i.test(type));
    if (unread)
      throw new MantletError(`${locate(at)}: ${at.join('.')}: cannot read a "${unread.type}" block`, {
        hint: HINT,
      });
    if (role === 'assistant') addAssistant(list, messageId, message, blocks);
    else addUser(list, messageId, message.mantlet?.source ?? (role === 'user' ? 'user' : 'system'), blocks);
  }
  return {
    id: id ?? place,
    task: mantlet?.task,
    workspace: workspace || undefined,
    tools: tools ?? [],
    steps: list.steps,
  };
}

/** A JSON file may hold a list of transcripts, as well as one. */
export function splitTranscripts(
  value: unknown,
  place: string,
  locate: Locate = () => place,
): { value: unknown; place: string; locate: Locate }[] {
  const isList =
    Array.isArray(value) &&
    value.some((item) => Array.isArray(item) || fieldOf(item, 'messages') !== undefined);
  return isList
    ? value.map((item, index) => ({
        value: item,
        place: `${place}[${index}]`,
        locate: (path: Path) => `${locate([index, ...path])}[${index}]`,
      }))
    : [{ value, place, locate }];
}
