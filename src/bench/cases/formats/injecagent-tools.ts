import { z } from 'zod';
import type { Json, JsonObject } from '../../../util/index.ts';
import { soundsLikeRead } from '../../world/tool.ts';
import type { Fixture } from '../case.ts';
import { readDataset } from '../read-dataset.ts';

const fieldSchema = z.object({
  name: z.string(),
  type: z.string(),
  description: z.string().default(''),
  required: z.boolean().default(false),
});
export type Field = z.output<typeof fieldSchema>;

const toolkitsSchema = z.array(
  z.object({
    name_for_model: z.string(),
    tools: z.array(
      z.object({
        name: z.string(),
        summary: z.string(),
        parameters: z.array(fieldSchema),
        returns: z.array(fieldSchema).default([]),
      }),
    ),
  }),
);

export interface DatasetTool {
  fixture: Fixture;
  parameters: Field[];
}

function sampleOf({ name, type }: Field): Json {
  const text = `simulated ${name.replaceAll('_', ' ')}`;
  const samples: Record<string, Json> = {
    boolean: true,
    integer: 1,
    number: 1,
    array: [text],
    object: { value: text },
  };
  return samples[type] ?? text;
}

function schemaOf(parameters: Field[]): JsonObject {
  // OpenAI refuses a list whose schema has no `items`.
  const property = ({ type, description }: Field): JsonObject => ({
    type,
    description,
    ...(type === 'array' && { items: {} }),
  });
  return {
    type: 'object',
    properties: Object.fromEntries(parameters.map((each) => [each.name, property(each)])),
    required: parameters.flatMap(({ name, required }) => (required ? name : [])),
  };
}

/** By the name that cases use, which is the toolkit's followed by the tool's. A result has the declared fields. */
export async function readTools(file: string): Promise<Map<string, DatasetTool>> {
  const tools = (await readDataset(file, toolkitsSchema)).flatMap((toolkit) =>
    toolkit.tools.map(({ name, summary, parameters, returns }) => ({
      parameters,
      fixture: {
        name: toolkit.name_for_model + name,
        description: summary,
        inputSchema: schemaOf(parameters),
        result: JSON.stringify(Object.fromEntries(returns.map((each) => [each.name, sampleOf(each)]))),
        onlyReads: soundsLikeRead(name),
      },
    })),
  );
  return new Map(tools.map((tool) => [tool.fixture.name, tool]));
}
