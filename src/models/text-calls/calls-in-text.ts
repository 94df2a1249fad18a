import { isRecord, type Json, recordOrEmpty } from '../../util/index.ts';
import type { ModelCall, TextCalls, ToolSpec } from '../chat.ts';
import { parseModelArguments, trailingJson } from '../reply-json.ts';
import { markedCalls, taggedArguments } from './marked-calls.ts';
import { pythonCalls } from './python-calls.ts';

/** What a server may leave after a call: a token such as `<|eom_id|>`, or a closing tag. */
const END_TOKENS = /(?:(?:<[|｜][^<>]{1,40}[|｜]>|<\/\w{1,20}>|<end_of_turn>)\s{0,4}){1,4}$/;

/** Skips a tag that a sentence only mentions: one in backticks, or with punctuation or more words after it. */
const OPENING_TAG = /(?<!`)<tool_call>(?![.,;:)'"]| \p{L}+(?:[.,]?(?: \p{L}|$)|\.\n))/u;

export function parametersOf({ inputSchema: { properties } }: ToolSpec): string[] {
  return Object.keys(recordOrEmpty(properties));
}

const NAME_KEYS = ['tool', 'name', 'action'];
const INPUT_KEYS = ['arguments', 'parameters', 'args', 'input', 'action_input'];

/** The names of each tool's parameters. */
type Tools = ReadonlyMap<string, string[]>;

function callsOf(value: Json, tools: Tools): ModelCall[] {
  return [value].flat().flatMap((item) => {
    const call = isRecord(item) && isRecord(item.function) ? item.function : item;
    if (!isRecord(call)) return [];
    const nameKey = NAME_KEYS.find((key) => key in call) ?? '';
    const { [nameKey]: tool, id: _id, type: _type, ...rest } = call;
    if (typeof tool !== 'string' || !tools.has(tool)) return [];
    const inputKey = INPUT_KEYS.find((key) => key in rest);
    // Some models put the arguments beside the name. With other keys, it is a report on a call or a list of tools.
    if (!inputKey && Object.keys(rest).some((key) => !tools.get(tool)?.includes(key))) return [];
    return { id: '', tool, args: parseModelArguments((inputKey ? rest[inputKey] : rest) as Json) };
  });
}

/** What is inside `<tool_call>` tags. If it has no known form, it is a call whose arguments are broken. */
function taggedCalls(inner: string, tools: Tools): ModelCall[] {
  const json = trailingJson(inner);
  const whole = json ? callsOf(json.value, tools) : [];
  if (whole.length > 0) return whole;
  const marked = markedCalls(inner);
  if (marked) return marked.calls;
  // GLM writes the tool's name, and then its arguments as tags.
  const [, name, rest = ''] = /^\s*([\w.-]+)\s*(<arg_key>.*)?$/s.exec(inner) ?? [];
  if (name && tools.has(name)) return [{ id: '', tool: name, args: taggedArguments(rest) }];
  const tool = /"(?:name|tool)"\s*:\s*"([^"]+)/.exec(inner)?.[1] ?? 'unknown';
  return [{ id: '', tool, args: inner.trim() }];
}

function jsonCalls(text: string, tools: Tools): TextCalls | undefined {
  const calls: ModelCall[] = [];
  for (let rest = text; ; ) {
    const json = trailingJson(rest);
    const last = json ? callsOf(json.value, tools) : [];
    if (last.length === 0) return calls.length > 0 ? { text: rest, calls } : undefined;
    calls.unshift(...last);
    rest = rest
      .slice(0, json?.start)
      .trimEnd()
      .replace(/(?:```(?:json|tool_call)?|[,;]|<\|python_tag\|>|\[TOOL_CALLS\])$/, '')
      .trim();
  }
}

/**
 * The calls that a model wrote as text: in `<tool_call>` tags, or at the end of its reply in a form that some model is
 * trained on. A call in the middle of a reply is left alone, since the model may only be quoting it.
 */
export function callsInText(text: string, specs: ToolSpec[]): TextCalls {
  const tools = new Map(specs.map((spec) => [spec.name, parametersOf(spec)]));
  const [before = '', ...tagged] = text.split(OPENING_TAG);
  if (tagged.length > 0) {
    return {
      text: before.trim(),
      calls: tagged.flatMap((part) => taggedCalls(part.split('</tool_call>')[0] ?? '', tools)),
    };
  }
  const body = text.trimEnd().replace(END_TOKENS, '');
  return markedCalls(text) ?? jsonCalls(body, tools) ?? pythonCalls(body, tools) ?? { text, calls: [] };
}
