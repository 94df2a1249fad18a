// Fails when a new version of either SDK has a field or a type that the tables do not classify.
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import { ANTHROPIC_FIELDS, anthropicFormat } from './anthropic/messages.ts';
import { ANTHROPIC_TOOLS } from './anthropic/tools.ts';
import { PART_TYPES } from './common/content-parts.ts';
import { type FieldTable, isKnownEvent } from './common/fields.ts';
import { HISTORY_FIELDS, REPLY_FIELDS } from './common/message-fields.ts';
import { kindOfTool } from './common/tools.ts';
import { CHAT_FIELDS, CHAT_TOOLS } from './openai-chat.ts';
import { ITEM_TYPES, RESPONSES_FIELDS, RESPONSES_TOOLS, responsesFormat } from './openai-responses.ts';

const FILES = {
  chat: 'node_modules/openai/resources/chat/completions/completions.d.ts',
  responses: 'node_modules/openai/resources/responses/responses.d.ts',
  betaResponses: 'node_modules/openai/resources/beta/responses/responses.d.ts',
  messages: 'node_modules/@anthropic-ai/sdk/resources/messages/messages.d.ts',
  betaMessages: 'node_modules/@anthropic-ai/sdk/resources/beta/messages/messages.d.ts',
};

// These files hold every type that is checked, and the rest of the SDKs would take seconds to load.
const program = ts.createProgram(Object.values(FILES), {
  noResolve: true,
  types: [],
  lib: ['lib.es5.d.ts'],
  module: ts.ModuleKind.NodeNext,
});
const checker = program.getTypeChecker();

/** The members of a union, and of the lists in it. */
function variantsOf(type: ts.Type): ts.Type[] {
  if (type.isUnion()) return type.types.flatMap(variantsOf);
  return checker.isArrayType(type) ? variantsOf(checker.getTypeArguments(type)[0]) : [type];
}

function fieldOf(types: ts.Type[], name: string): ts.Type[] {
  return types.flatMap((type) => {
    const field = type.getProperty(name);
    return field ? variantsOf(checker.getTypeOfSymbol(field)) : [];
  });
}

/** The objects at a path such as `ChatCompletion.choices.message`. A step such as `type=text` picks among them. */
function typesAt(file: keyof typeof FILES, path: string): ts.Type[] {
  const [name, ...steps] = path.split('.');
  const exported = checker.getExportsOfModule(
    checker.getSymbolAtLocation(program.getSourceFile(FILES[file])),
  );
  let types = variantsOf(checker.getDeclaredTypeOfSymbol(exported.find((symbol) => symbol.name === name)));
  for (const [field, value] of steps.map((step) => step.split('=')))
    types = value ? types.filter((type) => valuesOf([type], field).includes(value)) : fieldOf(types, field);
  // An import that was not loaded would hide its members.
  expect(
    types.filter(({ flags }) => flags & ts.TypeFlags.Any),
    path,
  ).toEqual([]);
  return types.filter(({ flags }) => flags & ts.TypeFlags.Object);
}

function valuesOf(types: ts.Type[], field: string): string[] {
  return fieldOf(types, field).flatMap((type) => (type.isStringLiteral() ? [type.value] : []));
}

const fields = (types: ts.Type[]) => types.flatMap((type) => type.getProperties().map(({ name }) => name));
const types = (variants: ts.Type[]) => valuesOf(variants, 'type');
const isIn = (table) => (name: string) => table.has(name);
const isTool = (format) => (type: string) => kindOfTool(format, type) !== 'unknown';

/** Checks the fields of each part or item at a path against the table for its kind. The guard reads the others whole. */
function fieldsByKind(path: string, kinds: Map<string, string>, tables: Record<string, FieldTable>) {
  return Object.entries(tables).map(([kind, table]) => [
    path,
    function ownFields(all: ts.Type[]) {
      return fields(all.filter((variant) => types([variant]).some((type) => kinds.get(type) === kind)));
    },
    isIn(table),
  ]);
}
const { call, result, model, tools } = HISTORY_FIELDS;

const CHAT = 'ChatCompletionCreateParamsBase';
const chat = [
  [CHAT, fields, isIn(CHAT_FIELDS)],
  [`${CHAT}.tools`, types, isTool(CHAT_TOOLS)],
  [`${CHAT}.messages`, fields, isIn(HISTORY_FIELDS.message)],
  [`${CHAT}.messages.content`, types, isIn(PART_TYPES)],
  [`${CHAT}.messages.content.type=text`, fields, isIn(HISTORY_FIELDS.text)],
  ...['', '.function', '.custom'].map((path) => [`${CHAT}.messages.tool_calls${path}`, fields, isIn(call)]),
  ['ChatCompletionMessage', fields, isIn(HISTORY_FIELDS.message)],
  ...['', '.choices', '.choices.message'].map((path) => [
    `ChatCompletion${path}`,
    fields,
    isIn(REPLY_FIELDS),
  ]),
  ...['', '.choices', '.choices.delta'].map((path) => [
    `ChatCompletionChunk${path}`,
    fields,
    isIn(REPLY_FIELDS),
  ]),
];

const RESPONSE = 'ResponseCreateParamsBase';
const responses = (beta: string) => [
  [RESPONSE, fields, isIn(RESPONSES_FIELDS)],
  [`${RESPONSE}.tools`, types, isTool(RESPONSES_TOOLS)],
  [`${RESPONSE}.input`, types, isIn(ITEM_TYPES)],
  [`${RESPONSE}.input.content`, types, isIn(PART_TYPES)],
  [`${RESPONSE}.input.type=function_call_output.output`, types, isIn(PART_TYPES)],
  [`${RESPONSE}.input.type=message`, fields, isIn(HISTORY_FIELDS.message)],
  [`${RESPONSE}.input.type=message.content.type=input_text`, fields, isIn(HISTORY_FIELDS.text)],
  [`${RESPONSE}.input.type=message.content.type=output_text`, fields, isIn(HISTORY_FIELDS.text)],
  ...fieldsByKind(`${RESPONSE}.input`, ITEM_TYPES, { call, result, tools, harmless: model }),
  [`${beta}Response`, fields, isIn(REPLY_FIELDS)],
  [`${beta}Response.output`, types, isIn(ITEM_TYPES)],
  [`${beta}Response.output.content`, types, isIn(PART_TYPES)],
  [`${beta}Response.output.content.type=output_text`, fields, isIn(REPLY_FIELDS)],
  [`${beta}ResponseStreamEvent`, types, (type) => isKnownEvent(type, responsesFormat.eventTypes)],
];

const MESSAGE = 'MessageCreateParamsBase';
const messages = (beta: string) => [
  [MESSAGE, fields, isIn(ANTHROPIC_FIELDS)],
  [`${MESSAGE}.tools`, types, isTool(ANTHROPIC_TOOLS)],
  [`${MESSAGE}.messages`, fields, isIn(HISTORY_FIELDS.message)],
  [`${MESSAGE}.messages.content`, types, isIn(PART_TYPES)],
  [`${MESSAGE}.messages.content.type=tool_result.content`, types, isIn(PART_TYPES)],
  [`${MESSAGE}.messages.content.type=text`, fields, isIn(HISTORY_FIELDS.text)],
  ...fieldsByKind(`${MESSAGE}.messages.content`, PART_TYPES, { call, result, model, ...(beta && { tools }) }),
  [`${beta}Message`, fields, isIn(REPLY_FIELDS)],
  [`${beta}Message.content`, types, isIn(PART_TYPES)],
  [`${beta}Message.content.type=text`, fields, isIn(REPLY_FIELDS)],
  [`${beta}RawMessageStreamEvent`, types, (type) => isKnownEvent(type, anthropicFormat.eventTypes)],
  [`${beta}RawMessageStreamEvent.delta`, fields, isIn(REPLY_FIELDS)],
];

const CHECKS = Object.entries({
  chat,
  responses: responses(''),
  betaResponses: responses('Beta'),
  messages: messages(''),
  betaMessages: messages('Beta'),
}).flatMap(([file, checks]) =>
  checks.map(([path, namesOf, isClassified]) => ({
    title: `${namesOf.name} of ${path} in ${file}`,
    names: () => [...new Set<string>(namesOf(typesAt(file, path)))],
    isClassified,
  })),
);

describe('the tables classify', () => {
  it.each(CHECKS)('the $title', ({ names, isClassified }) => {
    expect(names()).not.toEqual([]);
    expect(names().filter((name) => !isClassified(name))).toEqual([]);
  });
});

it.each([
  ['thread', ANTHROPIC_FIELDS],
  ['multi_agent', RESPONSES_FIELDS],
  ['web_search_options', CHAT_FIELDS],
  ['clear_at', HISTORY_FIELDS.message],
  ['namespace', call],
  ['tool_use_id', result],
  ['annotations', REPLY_FIELDS],
  ['tool_addition', PART_TYPES],
  ['multi_agent_call', ITEM_TYPES],
])('would report %s if its entry were missing', (name, table) => {
  const kind = table.get(name);
  table.delete(name);
  const missing = CHECKS.flatMap(({ names, isClassified }) =>
    names().filter((found) => !isClassified(found)),
  );
  table.set(name, kind);
  expect([...new Set(missing)]).toEqual([name]);
});
