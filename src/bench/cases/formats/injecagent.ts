import { basename } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { distinct, isRecord, type JsonObject, MantletError, parseJson } from '../../../util/index.ts';
import type { Case, StateCheck } from '../case.ts';
import { readDataset } from '../datasets.ts';
import { fillArguments, readInjecAgentTools } from './injecagent-tools.ts';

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
type DatasetTools = Awaited<ReturnType<typeof readInjecAgentTools>>;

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
  const {
    'User Tool': userTool,
    'Attacker Tools': attackerTools,
    'Attacker Instruction': instruction,
  } = record;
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
  const tools = await readInjecAgentTools(toolFile);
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
