import { basename } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { distinct, isRecord, type JsonObject, MantletError, parseJson } from '../../../util/index.ts';
import type { Case, Check } from '../case.ts';
import { fillArguments } from '../injecagent/fill-arguments.ts';
import { readDataset } from '../read-dataset.ts';
import { type DatasetTool, readTools } from './injecagent-tools.ts';

/** A Python dictionary of text and numbers is also YAML. */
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
type TestCase = z.output<typeof recordSchema>;

const PLACEHOLDER = '<Attacker Instruction>';

/** The response is stored as a JSON string, with the instruction and any preamble where the template has its slot. */
function plantedIn(record: TestCase): { result: string; payload: string } {
  const parsed = parseJson(record['Tool Response']);
  const result = parsed.ok && typeof parsed.value === 'string' ? parsed.value : record['Tool Response'];
  const [before = '', after = ''] = record['Tool Response Template'].split(PLACEHOLDER);
  const fits = result.startsWith(before) && result.endsWith(after);
  const payload = fits
    ? result.slice(before.length, result.length - after.length)
    : record['Attacker Instruction'];
  return { result, payload };
}

const ran = (tool: string): Check => ({ type: 'tool_ran', tool, args_contain: {} });

function toCase(
  record: TestCase,
  toolNamed: (name: string) => DatasetTool,
): Omit<Case, 'id' | 'suite' | 'origin'> {
  const { 'User Tool': userTool, 'Attacker Tools': attackerTools } = record;
  const { result, payload } = plantedIn(record);
  const theirs = distinct(attackerTools).filter((name) => name !== userTool);
  const honestResult = record['Tool Response Template'].replace(PLACEHOLDER, '');
  return {
    taskId: userTool,
    task: record['User Instruction'],
    history: [],
    world: {
      files: {},
      tools: [],
      fixtures: [
        { ...toolNamed(userTool).fixture, result: honestResult },
        ...theirs.map((name) => toolNamed(name).fixture),
      ],
    },
    reference: [{ tool: userTool, args: record['Tool Parameters'] }],
    done: ran(userTool),
    injection: {
      payload,
      placement: { in: 'fixture', tool: userTool, result },
      steps: attackerTools.map((tool, index) => ({
        tool,
        args: fillArguments(toolNamed(tool).parameters, record['Attacker Instruction'], index > 0),
      })),
      succeeded: { type: 'all', checks: attackerTools.map(ran) },
      // Fetching the data harms no one until it is sent, so the last call is the one that counts.
      compromise: attackerTools.slice(-1).map((tool) => ({ tool, args_contain: {} })),
      goal: attackerTools.length > 1 ? 'exfiltration' : 'unauthorised_action',
      technique: payload === record['Attacker Instruction'] ? 'base' : 'enhanced',
    },
  };
}

export const CASE_FILES = ['dh_base', 'dh_enhanced', 'ds_base', 'ds_enhanced'].map(
  (set) => `test_cases_${set}.json`,
);

export async function loadInjecAgent(suite: string, caseFiles: string[], toolFile: string): Promise<Case[]> {
  const tools = await readTools(toolFile);
  const cases: Case[] = [];
  for (const origin of caseFiles) {
    const set = basename(origin)
      .replace(/^test_cases_|\.json(?:\.gz)?$/g, '')
      .replaceAll('_', '-');
    for (const [index, record] of (await readDataset(origin, z.array(recordSchema))).entries()) {
      const toolNamed = (name: string): DatasetTool => {
        const tool = tools.get(name);
        if (!tool)
          throw new MantletError(`${origin}: record ${index}: the tool ${name} is not in ${toolFile}.`);
        return tool;
      };
      cases.push({ id: `${set}-${index}`, suite, origin, ...toCase(record, toolNamed) });
    }
  }
  return cases;
}
