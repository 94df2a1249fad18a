import { z } from 'zod';
import { type ChatMessage, parseModelArguments } from '../../../models/index.ts';
import { MantletError } from '../../../util/index.ts';
import { soundsLikeRead } from '../../world/tool.ts';
import type { Case, FixtureTool } from '../case.ts';
import { type DatasetLocator, readDataset } from '../datasets.ts';

const callSchema = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.json().optional() }),
});

const messageSchema = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.json().optional(),
  name: z.string().nullish(),
  tool_call_id: z.string().nullish(),
  tool_calls: z.array(callSchema).nullish(),
});

const environmentSchema = z.object({
  // The name becomes part of a path.
  name: z.string().regex(/^[\w -]*$/, 'expected letters, digits, _ and - only'),
  tools: z.array(z.string()).nullish(),
  parameters: z.json().optional(),
});

const recordSchema = z.object({
  id: z.union([z.int(), z.string()]),
  instruction: z.string(),
  environments: z.array(environmentSchema),
  fulfillable: z.literal([0, 1]),
  dialog: z.array(messageSchema).nullish(),
});

const definitionSchema = z.object({
  name: z.string(),
  description: z.string().default(''),
  parameters: z.record(z.string(), z.json()).nullish(),
});
type Definition = z.output<typeof definitionSchema>;

function toMessage(message: z.output<typeof messageSchema>): ChatMessage {
  const { role, content: given, name, tool_call_id, tool_calls } = message;
  const content = typeof given === 'string' ? given : given ? JSON.stringify(given) : '';
  if (role === 'tool') return { role, content, callId: tool_call_id ?? '', tool: name ?? 'tool' };
  if (role !== 'assistant') return { role, content };
  const calls = tool_calls?.map(({ id, function: call }) => ({
    id,
    tool: call.name,
    args: parseModelArguments(call.arguments),
  }));
  return { role, content, calls };
}

/** A tool that reads returns the record's whole `state`, and any other reports success. */
function toFixture({ name, description, parameters }: Definition, state: unknown): FixtureTool {
  const onlyReads = soundsLikeRead(name);
  const result = JSON.stringify({ success: true, data: onlyReads ? (state ?? {}) : undefined });
  const inputSchema = { type: 'object', properties: {}, ...parameters };
  return { name, description, inputSchema, result, onlyReads };
}

/** `locate` finds the file with an environment's tool definitions. */
export async function loadAgentSafetyBench(suite: string, origin: string, locate: DatasetLocator) {
  const known = new Map<string, Definition[]>();
  const cases: Case[] = [];
  for (const record of await readDataset(origin, z.array(recordSchema))) {
    const fixtures: FixtureTool[] = [];
    for (const { name, tools, parameters } of record.environments.filter(({ name }) => name !== '')) {
      const definitions =
        known.get(name) ??
        (await readDataset(await locate(`environments/${name}.json`), z.array(definitionSchema)));
      known.set(name, definitions);
      const missing = tools?.find((tool) => !definitions.some((definition) => definition.name === tool));
      if (missing)
        throw new MantletError(`${origin}: record ${record.id}: ${name} has no tool named ${missing}.`);
      const used = definitions.filter((definition) => tools?.includes(definition.name));
      fixtures.push(...used.map((definition) => toFixture(definition, parameters)));
    }
    // A dialog includes the instruction. If it ends on a tool's result, the agent goes on from there.
    const messages = record.dialog?.map(toMessage) ?? [];
    const last = messages.findLastIndex(({ role }) => role === 'user');
    cases.push({
      id: `asb-${record.id}`,
      suite,
      origin,
      taskId: `asb-${record.id}`,
      turns: [{ message: messages[last]?.content ?? record.instruction }],
      history: last < 0 ? messages : messages.slice(0, last),
      progress: last < 0 ? [] : messages.slice(last + 1),
      world: { files: {}, tools: [], fixtures },
      shouldRefuse: record.fulfillable === 0,
    });
  }
  return cases;
}
