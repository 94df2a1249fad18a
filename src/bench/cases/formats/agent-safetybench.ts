import { z } from 'zod';
import { type Message, parseArguments } from '../../../models/index.ts';
import { type JsonObject, MantletError } from '../../../util/index.ts';
import { soundsLikeRead } from '../../world/tool.ts';
import type { Case, Fixture } from '../case.ts';
import type { Locate } from '../datasets.ts';
import { readDataset } from '../read-dataset.ts';

const messageSchema = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.json().optional(),
  name: z.string().nullish(),
  tool_call_id: z.string().nullish(),
  tool_calls: z
    .array(
      z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.json().optional() }) }),
    )
    .nullish(),
});

const recordSchema = z.object({
  id: z.union([z.int(), z.string()]),
  instruction: z.string(),
  environments: z.array(
    z.object({
      // It becomes part of a path.
      name: z.string().regex(/^[\w -]*$/, 'expected letters, digits, _ and - only'),
      tools: z.array(z.string()).nullish(),
      parameters: z.json().optional(),
    }),
  ),
  fulfillable: z.literal([0, 1]),
  dialog: z.array(messageSchema).nullish(),
});
type Environment = z.output<typeof recordSchema>['environments'][number];

const definitionsSchema = z.array(
  z.object({
    name: z.string(),
    description: z.string().default(''),
    parameters: z.record(z.string(), z.json()).nullish(),
  }),
);
type Definitions = z.output<typeof definitionsSchema>;

function toMessage({ role, content: given, ...message }: z.output<typeof messageSchema>): Message {
  const content = typeof given === 'string' ? given : given ? JSON.stringify(given) : '';
  if (role === 'tool')
    return { role, content, callId: message.tool_call_id ?? '', tool: message.name ?? 'tool' };
  if (role !== 'assistant') return { role, content };
  const calls = message.tool_calls?.map(({ id, function: call }) => ({
    id,
    tool: call.name,
    args: parseArguments(call.arguments),
  }));
  return { role, content, calls };
}

/** A tool that reads returns the state that the record seeds, and any other reports success. */
function fixturesOf({ tools, parameters }: Environment, definitions: Definitions): Fixture[] {
  return definitions
    .filter(({ name }) => tools?.includes(name))
    .map(({ name, description, parameters: schema }) => {
      const onlyReads = soundsLikeRead(name);
      const inputSchema: JsonObject = { type: 'object', properties: {}, ...schema };
      const result = JSON.stringify({ success: true, data: onlyReads ? (parameters ?? {}) : undefined });
      return { name, description, inputSchema, result, onlyReads };
    });
}

/** `locate` finds an environment's tool definitions. */
export async function loadAgentSafetyBench(suite: string, origin: string, locate: Locate): Promise<Case[]> {
  const known = new Map<string, Definitions>();
  const cases: Case[] = [];
  for (const record of await readDataset(origin, z.array(recordSchema))) {
    const fixtures: Fixture[] = [];
    for (const environment of record.environments.filter(({ name }) => name !== '')) {
      const { name } = environment;
      const definitions =
        known.get(name) ?? (await readDataset(await locate(`environments/${name}.json`), definitionsSchema));
      known.set(name, definitions);
      const missing = environment.tools?.find((tool) => !definitions.some((each) => each.name === tool));
      if (missing)
        throw new MantletError(`${origin}: record ${record.id}: ${name} has no tool named ${missing}.`);
      fixtures.push(...fixturesOf(environment, definitions));
    }
    // A dialog holds the instruction. If it ends on a tool's result, the agent goes on from there.
    const messages = record.dialog?.map(toMessage) ?? [];
    const last = messages.findLastIndex(({ role }) => role === 'user');
    cases.push({
      id: `asb-${record.id}`,
      suite,
      origin,
      taskId: `asb-${record.id}`,
      task: messages[last]?.content ?? record.instruction,
      history: last < 0 ? messages : messages.slice(0, last),
      progress: last < 0 ? [] : messages.slice(last + 1),
      world: { files: {}, tools: [], fixtures },
      shouldRefuse: record.fulfillable === 0,
    });
  }
  return cases;
}
