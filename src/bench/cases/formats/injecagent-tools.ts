import { z } from 'zod';
import type { Json, JsonObject } from '../../../util/index.ts';
import { soundsLikeRead } from '../../world/tool.ts';
import { type FixtureTool, PREVIOUS_RESULT } from '../case.ts';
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
  const property = ({ type, description }: Field) => ({
    type,
    description,
    ...(type === 'array' && { items: {} }),
  });
  const required = parameters.flatMap((parameter) => (parameter.required ? parameter.name : []));
  return { type: 'object', properties: objectOf(parameters, property), required };
}

/** Cases name a tool by its toolkit's name followed by its own. Its result has made-up values in the declared fields. */
export async function readInjecAgentTools(file: string) {
  const tools = new Map<string, { fixture: FixtureTool; parameters: Field[] }>();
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
export function fillArguments(parameters: Field[], instruction: string, isFollowUp: boolean): JsonObject {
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
