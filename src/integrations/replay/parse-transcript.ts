import { z } from 'zod';
import type { ToolDefinition } from '../../guard/index.ts';
import { validateFile } from '../../util/files/index.ts';
import {
  exceededLimit,
  fieldOf,
  type KeyPath,
  type Locator,
  MantletError,
  recordOrEmpty,
} from '../../util/index.ts';
import {
  anthropicFormat,
  chatFormat,
  formatOfMessage,
  type HistoryItem,
  ShapeError,
} from '../message-formats/index.ts';
import { normalizeMessages, TRANSCRIPT_HINT, toBlocks } from './normalize.ts';
import { hasMessages, listedToolSchema } from './tool-list.ts';
import { TranscriptHistory } from './transcript-history.ts';

/** A tool's result has the id of its call. Other content has an id such as `message_3`. */
export type TranscriptItem = HistoryItem & { id: string; call?: { id: string } };

/** The calls, by id, that must stay held because of what happened live, which a replay may not find again. */
export type KeptHeld = Map<string, 'critical' | 'flagged' | 'refused'>;

/** A recorded run, in the order in which the guard would have seen it. */
export interface Transcript {
  id: string | number;
  /** Whether the guard was shown the user's task. It is not in a session of the MCP proxy. */
  task?: 'seen' | 'unseen';
  /** The folder that the agent worked in. */
  workspace?: string;
  tools: ToolDefinition[];
  steps: TranscriptItem[];
  keptHeld?: KeptHeld;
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

/** Puts a bare list, or a request to the Responses API with any `output` of its reply, into a transcript's form. */
function withMessages(value: unknown): unknown {
  if (Array.isArray(value)) return { messages: value };
  const { input, output, instructions, ...rest } = recordOrEmpty(value);
  if (!Array.isArray(input) || fieldOf(value, 'messages') !== undefined) return value;
  return { ...rest, system: instructions, messages: input.concat(output ?? []) };
}

/** An export has each call's live outcome under `mantlet`. */
function keptHeldIn(messages: unknown[]): KeptHeld {
  const keptHeld: KeptHeld = new Map();
  for (const { mantlet, tool_calls: calls } of messages.map(recordOrEmpty)) {
    const { rule, consequence, refused } = recordOrEmpty(mantlet);
    const isFlagged = rule === 'verify.injected-instruction';
    const why =
      consequence === 'critical' ? 'critical' : isFlagged ? 'flagged' : refused === true && 'refused';
    if (why && Array.isArray(calls))
      for (const call of calls) keptHeld.set(String(recordOrEmpty(call).id), why);
  }
  return keptHeld;
}

/** `location` names the transcript in errors, and is its id if it has none. */
export function parseTranscript(
  value: unknown,
  location: string,
  locateInValue: Locator = () => location,
): Transcript {
  const given = withMessages(value);
  const locate: Locator = (path) => locateInValue(Array.isArray(value) ? path.slice(1) : path);
  const transcript = validateFile(transcriptSchema, given, { locate, hint: TRANSCRIPT_HINT });
  const { id, workspace, tools, documents, messages, mantlet } = transcript;
  // Any other format is a program's own log, which its reader takes as it is.
  const formats = messages.map((message) => formatOfMessage(recordOrEmpty(message)));
  const mayBeHandWritten = formats.every((format) => format === chatFormat || format === anthropicFormat);
  const normalized = mayBeHandWritten
    ? normalizeMessages(messages, locate)
    : messages.map((message) => [recordOrEmpty(message)]);

  const history = new TranscriptHistory();
  const steps: TranscriptItem[] = [];
  function read(id: string, at: KeyPath, add: () => void): void {
    try {
      add();
    } catch (error) {
      // A stack overflow is not always a RangeError, so the input is measured instead.
      const isTooDeep = exceededLimit(value, { characters: Number.POSITIVE_INFINITY, depth: 500 });
      if (!(error instanceof ShapeError || isTooDeep)) throw error;
      const problem = error instanceof ShapeError ? error.message : 'it is nested too deeply';
      throw new MantletError(`${locate(at)}: ${at.join('.')}: ${problem}`, { hint: TRANSCRIPT_HINT });
    }
    for (const item of history.items.splice(0)) {
      const input = item.kind === 'content' ? item.input : undefined;
      // An empty message says nothing, but an empty result still shows that its call ran.
      if (input?.content !== '' || input.source === 'tool')
        steps.push({ ...item, id: input?.callId ?? id } as TranscriptItem);
    }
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
    keptHeld: keptHeldIn(messages),
  };
}

export interface UnparsedTranscript {
  location: string;
  parse(): Transcript;
}

/** A JSON file may hold one transcript or a list of them. Each is parsed on its own, so a bad one fails alone. */
export function splitTranscripts(value: unknown, location: string, locate: Locator): UnparsedTranscript[] {
  const isTranscript = (item: unknown) => Array.isArray(item) || hasMessages(item);
  if (!Array.isArray(value) || !value.some(isTranscript))
    return [{ location, parse: () => parseTranscript(value, location, locate) }];
  return value.map((item, index) => ({
    location: `${location}[${index}]`,
    parse: () =>
      parseTranscript(item, `${location}[${index}]`, (path) => `${locate([index, ...path])}[${index}]`),
  }));
}
