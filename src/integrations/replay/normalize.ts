import { z } from 'zod';
import { SOURCES } from '../../guard/index.ts';
import { validateFile, warnAboutKeyVariants } from '../../util/files/index.ts';
import { type KeyPath, type Locator, MantletError, normalizeInput } from '../../util/index.ts';
import { anthropicFormat, type JsonNode } from '../message-formats/index.ts';

// Transcripts in OpenAI's and Anthropic's formats are often typed by people, and AgentDojo's logs differ a little from
// OpenAI's format. This file brings such messages into the exact form that the formats' readers expect.

export const TRANSCRIPT_HINT =
  'A transcript is {"messages": [...]} or a bare list of messages, such as OpenAI or Anthropic messages.';

const id = z.union([z.string(), z.number().transform(String)]).nullish();
const functionCall = z.object({ name: z.string(), arguments: z.unknown().optional() });

/** OpenAI nests the name and the arguments. AgentDojo has the name itself under `function`. */
const toolCall = z.object({
  id,
  function: z.union([z.string(), functionCall], 'expected a tool name, or an object with one'),
  args: z.unknown().optional(),
});

const messageSchema = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: z.unknown().optional(),
  name: z.string().nullish(),
  tool_calls: z.array(toolCall).nullish(),
  function_call: functionCall.nullish(),
  tool_call_id: id,
  reasoning_content: z.string().nullish(),
  error: z.unknown().optional(),
  mantlet: z.object({ source: z.enum(SOURCES).optional(), unseen: z.string().optional() }).optional(),
});

const messagesSchema = z.object({ messages: z.array(messageSchema) });

const block = z.looseObject({
  type: z.string().optional(),
  id,
  tool_use_id: id,
  name: z.string().optional(),
});
const blocksSchema = z.array(
  z.preprocess((part) => (typeof part === 'string' ? { text: part } : part), block),
);

/** The keys and types in a block that may be written in any letter case. */
const blockSpellings = z.array(
  z.object({
    ...block.shape,
    type: z.enum(['text', 'thinking', 'tool_use', 'tool_result', 'document', 'search_result']),
    ...Object.fromEntries(['text', 'thinking', 'input', 'content'].map((key) => [key, z.unknown()])),
    source: z.object({ type: z.enum(['text']), data: z.unknown() }),
  }),
);

/** A text block may lack its type, and AgentDojo has the text under `content`. */
export function normalizeBlock(block: JsonNode): JsonNode {
  const { type = 'text', text, content } = block;
  if (type === 'text') return { type, text: text ?? content ?? '' };
  // People write a document's text under `content`, where Anthropic has it inside `source`.
  if (type === 'document' && content && !block.source)
    return { ...block, source: { type: 'content', content } };
  // A replay reports every recorded call, including those that the provider ran itself.
  return String(type).endsWith('tool_use') ? { ...block, type: 'tool_use' } : block;
}

/** Returns undefined unless the content is text or a list of blocks. */
export function toBlocks(content: unknown, locate: Locator): JsonNode[] | undefined {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  const list = content ?? [];
  const respelled = normalizeInput(blockSpellings, list);
  warnAboutKeyVariants(respelled.notes, locate);
  const blocks = blocksSchema.safeParse(respelled.value).data ?? blocksSchema.safeParse(list).data;
  return blocks?.map(normalizeBlock);
}

function normalizeMessage(message: z.infer<typeof messageSchema>, at: KeyPath, locate: Locator): JsonNode[] {
  const { role, content, error, function_call } = message;
  // AgentDojo has a failed call's result under `error`.
  if (role === 'tool' || role === 'function')
    return [{ ...message, content: typeof error === 'string' && error ? error : content }];
  const blocks = toBlocks(content, (path) => locate([...at, ...path]));
  // Calls in an unknown form would otherwise look like a run with no calls.
  const unknownCall = blocks?.find(({ type }) => /call/i.test(String(type)));
  if (!blocks || unknownCall) {
    const problem = unknownCall
      ? `cannot read a "${unknownCall.type}" block`
      : 'expected text or a list of blocks';
    throw new MantletError(`${locate(at)}: ${at.join('.')}: ${problem}`, { hint: TRANSCRIPT_HINT });
  }
  const tool_calls = message.tool_calls?.map(({ id, function: name, args }) => ({
    id,
    function: typeof name === 'string' ? { name, arguments: args } : name,
  }));
  const normalized = { ...message, content: blocks, tool_calls };
  if (!anthropicFormat.matches(normalized)) return [normalized];
  // A message may have calls in both formats, and each reader takes only its own.
  return [normalized, { role, tool_calls, function_call }];
}

/** Returns the messages to read for each of the given ones. */
export function normalizeMessages(written: unknown[], locate: Locator): JsonNode[][] {
  const { messages } = validateFile(messagesSchema, { messages: written }, { locate, hint: TRANSCRIPT_HINT });
  return messages.map((message, index) => normalizeMessage(message, ['messages', index, 'content'], locate));
}
