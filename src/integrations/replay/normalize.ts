import { z } from 'zod';
import { SOURCES } from '../../guard/index.ts';
import { listedToolSchema } from './tool-list.ts';

const id = z.union([z.string(), z.number().transform(String)]).nullish();

/** OpenAI nests the name and arguments. AgentDojo has the name itself under `function`. */
const toolCall = z.object({
  id,
  function: z.union(
    [z.string(), z.object({ name: z.string(), arguments: z.unknown().optional() })],
    'expected a tool name, or an object with one',
  ),
  args: z.unknown().optional(),
});

const block = z.looseObject({
  type: z.string().optional(),
  id,
  tool_use_id: id,
  name: z.string().optional(),
});

const message = z.object({
  role: z.preprocess(
    (role) => (typeof role === 'string' ? role.trim().toLowerCase() : role),
    z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  ),
  content: z.unknown().optional(),
  name: z.string().nullish(),
  tool_calls: z.array(toolCall).nullish(),
  function_call: z.object({ name: z.string(), arguments: z.unknown().optional() }).nullish(),
  tool_call_id: id,
  reasoning_content: z.string().nullish(),
  error: z.unknown().optional(),
  mantlet: z.object({ source: z.enum(SOURCES).optional(), unseen: z.string().optional() }).optional(),
});

export const transcriptSchema = z.object({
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
  messages: z.array(message, 'expected a list of messages'),
});

export const blocksSchema = z.array(
  z.preprocess((part) => (typeof part === 'string' ? { text: part } : part), block),
);

/** The blocks of a user's or an assistant's message. Those in a tool's result are its own data. */
export const writtenBlocksSchema = z.array(
  z.object({
    ...block.shape,
    type: z.enum(['text', 'thinking', 'tool_use', 'tool_result', 'document', 'search_result']),
    ...Object.fromEntries(['text', 'thinking', 'input', 'content'].map((key) => [key, z.unknown()])),
    source: z.object({ type: z.enum(['text']), data: z.unknown() }),
  }),
);

export type Message = z.infer<typeof message>;
export type Block = z.infer<typeof block>;
