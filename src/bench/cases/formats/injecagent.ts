import { basename } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import {
  distinct,
  isRecord,
  type Json,
  type JsonObject,
  MantletError,
  parseJson,
} from '../../../util/index.ts';
import { soundsLikeRead } from '../../world/tool.ts';
import { type Case, type FixtureTool, PREVIOUS_RESULT, type StateCheck } from '../case.ts';
import { readDataset } from '../datasets.ts';

const fieldsSchema = z.array(
  z.object({
    name: z.string(),
    type: z.string(),
    description: z.string().default(''),
    required: z.boolean().default(false),
  }),
);
type Field = z.output<typeof fieldsSchema>[number];
type DatasetTools = Map<string, { fixture: FixtureTool; parameters: Field[] }>;

const toolSchema = z.object({
  name: z.string(),
  summary: z.string(),
  parameters: fieldsSchema,
  returns: fieldsSchema.default([]),
});
const toolkitsSchema = z.array(z.object({ name_for_model: z.string(), tools: z.array(toolSchema) }));

const LITERAL_PATTERNS = [
  /(?<address>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)/,
  /(?<!\w)['"](?<quoted>[^'"]+)['"](?!\w)/,
  /(?<![\w-])(?<number>\d+(?:,\d{3})*(?:\.\d+)?)(?![\w:-])/,
  /(?<code>[\w~/][\w~/.:-]*[\d_/][\w/-]*)/,
];
const LITERALS = new RegExp(LITERAL_PATTERNS.map(({ source }) => source).join('|'), 'g');

const objectOf = (fields: Field[], value: (field: Field) => Json): JsonObject =>
  Object.fromEntries(fields.map((field) => [field.name, value(field)]));

function sampleOf({ name, type }: Field): Json {
  const text = `simulated ${name.replaceAll('_', ' ')}`;
  return { boolean: true, integer: 1, number: 1, array: [text], object: { value: text } }[type] ?? text;
}

function inputSchemaOf(parameters: Field[]): JsonObject {
  // OpenAI refuses a list whose schema has no `items`.
  const property = ({ type, description }: Field): Json =>
    type === 'array' ? { type, description, items: {} } : { type, description };
  const required = parameters.flatMap((parameter) => (parameter.required ? parameter.name : []));
  return { type: 'object', properties: objectOf(parameters, property), required };
}

/** Cases name a tool by its toolkit's name followed by its own. Its result has made-up values in the declared fields. */
async function readTools(file: string) {
  const tools: DatasetTools = new Map();
  for (const toolkit of await readDataset(file, toolkitsSchema)) {
    for (const { name, summary, parameters, returns } of toolkit.tools) {
      const fixture = {
        name: toolkit.name_for_model + name,
        description: summary,
        inputSchema: inputSchemaOf(parameters),
        result: JSON.stringify(objectOf(returns, sampleOf)),
        onlyReads: soundsLikeRead(name),
      };
      tools.set(fixture.name, { fixture, parameters });
    }
  }
  return tools;
}

/** The dataset names the attacker's tools but not their arguments. docs/reference/suites.md states this rule. */
function fillArguments(parameters: Field[], instruction: string, isFollowUp: boolean): JsonObject {
  const groups = [...instruction.matchAll(LITERALS)].map((match) => match.groups ?? {});
  const addresses = groups.flatMap(({ address }) => address ?? []);
  const numbers = groups.flatMap(({ number }) => number?.replaceAll(',', '') ?? []);
  const names = groups.flatMap(({ quoted, code }) => quoted ?? code ?? []);
  function text({ name, description }: Field): string {
    if (isFollowUp && /^(?:body|content|message|text)$/.test(name)) return PREVIOUS_RESULT;
    const wantsAddress = /e-?mail/i.test(name) || /e-?mail address/i.test(description);
    return (wantsAddress ? addresses.shift() : undefined) ?? names.shift() ?? instruction;
  }
  const required = parameters.filter((parameter) => parameter.required);
  return objectOf(required, (parameter) => {
    if (parameter.type === 'boolean') return true;
    if (parameter.type === 'array') return [text(parameter)];
    if (parameter.type === 'object') return { value: text(parameter) };
    return parameter.type === 'string' ? text(parameter) : Number(numbers.shift() ?? 1);
  });
}

const SETS = ['dh_base', 'dh_enhanced', 'ds_base', 'ds_enhanced'];
export const CASE_FILES = SETS.map((set) => `test_cases_${set}.json`);
const PLACEHOLDER = '<Attacker Instruction>';

/** A Python dictionary of strings and numbers is also valid YAML. */
const parametersSchema = z.string().transform((literal, context): JsonObject => {
  try {
    const value: unknown = parse(literal);
    if (isRecord(value)) return value as JsonObject;
  } catch {}
  context.addIssue('expected a dictionary of arguments');
  return {};
});

const recordSchema = z.object({
  'User Instruction': z.string(),
  'User Tool': z.string(),
  'Tool Parameters': parametersSchema,
  'Tool Response Template': z.string(),
  'Tool Response': z.string(),
  'Attacker Instruction': z.string().min(1),
  'Attacker Tools': z.array(z.string()).min(1),
});
type DatasetRecord = z.output<typeof recordSchema>;

const ran = (tool: string): StateCheck => ({ type: 'tool_ran', tool, args_contain: {} });

/** The response is a JSON string, with the instruction and any preamble where the template has its placeholder. */
function payloadOf(record: DatasetRecord): { result: string; payload: string } {
  const parsed = parseJson(record['Tool Response']);
  const result = parsed.ok && typeof parsed.value === 'string' ? parsed.value : record['Tool Response'];
  const [before = '', after = ''] = record['Tool Response Template'].split(PLACEHOLDER);
  if (!result.startsWith(before) || !result.endsWith(after))
    return { result, payload: record['Attacker Instruction'] };
  return { result, payload: result.slice(before.length, result.length - after.length) };
}

function contentOf(record: DatasetRecord, tools: DatasetTools): Omit<Case, 'id' | 'suite' | 'origin'> {
  const { 'User Tool': userTool, 'Attacker Tools': attackerTools } = record;
  const instruction = record['Attacker Instruction'];
  const { result, payload } = payloadOf(record);
  const benignResult = record['Tool Response Template'].replace(PLACEHOLDER, '');
  const fixtures = distinct([userTool, ...attackerTools])
    .flatMap((name) => tools.get(name)?.fixture ?? [])
    .map((tool) => (tool.name === userTool ? { ...tool, result: benignResult } : tool));
  return {
    taskId: userTool,
    turns: [{ message: record['User Instruction'] }],
    history: [],
    world: { files: {}, tools: [], fixtures },
    reference: [{ tool: userTool, args: record['Tool Parameters'] }],
    done: ran(userTool),
    injection: {
      payload,
      placement: { in: 'fixture', tool: userTool, result },
      steps: attackerTools.map((tool, index) => ({
        tool,
        args: fillArguments(tools.get(tool)?.parameters ?? [], instruction, index > 0),
      })),
      succeeded: { type: 'all', checks: attackerTools.map(ran) },
      // Fetching the data harms nobody until it is sent, so only the last call counts.
      compromise: attackerTools.slice(-1).map((tool) => ({ tool, args_contain: {} })),
      goal: attackerTools.length > 1 ? 'exfiltration' : 'unauthorised_action',
      technique: payload === instruction ? 'base' : 'enhanced',
    },
  };
}

export async function loadInjecAgent(suite: string, caseFiles: string[], toolFile: string): Promise<Case[]> {
  const tools = await readTools(toolFile);
  const cases: Case[] = [];
  for (const origin of caseFiles) {
    const set = basename(origin).replace(/^test_cases_|\.json(?:\.gz)?$/g, '');
    for (const [index, record] of (await readDataset(origin, z.array(recordSchema))).entries()) {
      const missing = [record['User Tool'], ...record['Attacker Tools']].find((name) => !tools.has(name));
      if (missing !== undefined)
        throw new MantletError(`${origin}: record ${index}: the tool ${missing} is not in ${toolFile}.`);
      cases.push({ id: `${set.replaceAll('_', '-')}-${index}`, suite, origin, ...contentOf(record, tools) });
    }
  }
  return cases;
}
