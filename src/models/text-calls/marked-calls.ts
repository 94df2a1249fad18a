import type { JsonObject } from '../../util/index.ts';
import type { TextCalls } from '../chat.ts';
import { parseModelArguments } from '../reply-json.ts';

const NAME = String.raw`([\w.-]{1,128})`;

/** What starts a call, up to its arguments. Each pattern has one group, the tool's name. */
const HEADERS = {
  mistral: String.raw`\[TOOL_CALLS\]\s?${NAME}(?:\[CALL_ID\]\w{1,40})?(?:\[ARGS\]|(?=\{))`,
  llamaAndQwen: `<function=${NAME}>`,
  harmony: String.raw`to=functions\.${NAME}[^\n{]{0,80}?<\|message\|>`,
  deepseek: `<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?${NAME}(?:<｜tool▁sep｜>)?`,
  kimi: String.raw`<\|tool_call_begin\|>\s?functions\.${NAME}:\d{1,4}\s?<\|tool_call_argument_begin\|>`,
  invoke: `<(?:｜DSML｜)?invoke name="${NAME}">`,
  react: String.raw`^Action: ?${NAME}\s{1,8}Action Input:`,
};
const HEADER = new RegExp(Object.values(HEADERS).join('|'), 'gm');

/** Tags, special tokens and code fences, which surround calls and carry no content. */
const MARKUP = /<\|(?:start|channel)\|>\w{0,20}|<[^<>\n]{1,80}>|```(?:json)?/g;
const PARAMETER =
  /<(?:parameter=|(?:｜DSML｜)?parameter name=")([^">]{1,128})[^>]{0,40}>|<arg_key>([^<]{1,128})<\/arg_key>\s{0,8}<arg_value>/g;
const PARAMETER_END = /<\/(?:(?:｜DSML｜)?parameter|arg_value)>/;
const CALL_END = /<\/(?:function|(?:｜DSML｜)?invoke)>/;

/** Each match of `pattern`, with the one name that it captured and the text up to the next match. */
function sections(text: string, pattern: RegExp): { name: string; start: number; body: string }[] {
  return [...text.matchAll(pattern)].map((match, index, all) => ({
    name: match.slice(1).join(''),
    start: match.index,
    body: text.slice(match.index + match[0].length, all[index + 1]?.index),
  }));
}

/** Arguments that are written as one tag each. */
export function taggedArguments(text: string): JsonObject {
  return Object.fromEntries(
    sections(text, PARAMETER).map(({ name, body }) => [name, (body.split(PARAMETER_END)[0] ?? '').trim()]),
  );
}

/** Where the JSON object that starts the text ends, or else the text's own end. */
function endOfObject(text: string): number {
  let [depth, isInString] = [0, false];
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/gs)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && token === '{') depth++;
    else if (!isInString && token === '}' && --depth === 0) return index + 1;
  }
  return text.length;
}

/** The arguments that follow a header, and what is left after them. */
function readArguments(body: string): { args: JsonObject | string; rest: string } {
  const text = body.trimStart().replace(/^```(?:json)?\s*/, '');
  if (text.startsWith('{')) {
    const end = endOfObject(text);
    return { args: parseModelArguments(text.slice(0, end)), rest: text.slice(end) };
  }
  if (!text.startsWith('<')) return { args: text, rest: text };
  const end = text.search(CALL_END);
  return end < 0
    ? { args: text, rest: '' }
    : { args: taggedArguments(text.slice(0, end)), rest: text.slice(end) };
}

/** Calls that each start with a header which names the tool, if the reply ends with them. */
export function markedCalls(text: string): TextCalls | undefined {
  const found = sections(text, HEADER).map((section) => ({ ...section, ...readArguments(section.body) }));
  const after = found.at(-1)?.rest.replace(MARKUP, '').trim();
  // A ReAct model often goes on to make up the result.
  if (after !== '' && !after?.startsWith('Observation:')) return undefined;
  return {
    text: text.slice(0, found[0]?.start).replace(MARKUP, '').trim(),
    calls: found.map(({ name, args }) => ({ id: '', tool: name, args })),
  };
}
