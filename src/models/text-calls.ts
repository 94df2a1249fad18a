import type { Args, Call } from '../core/case.ts';
import { exceededLimit, isRecord, type Json, parseJson } from '../core/json.ts';

const LIMITS = { characters: 2_000_000, depth: 64 };

/** Arguments that are not a JSON object are kept as the text that they came in. */
export function parseArguments(input: Json | undefined): Args | string {
  if (input === undefined || input === null || input === '') return {};
  const parsed = typeof input === 'string' ? parseJson(input) : { ok: true, value: input };
  if (parsed.ok && isRecord(parsed.value) && !exceededLimit(parsed.value, LIMITS))
    return parsed.value as Args;
  return typeof input === 'string' ? input : '(not an object)';
}

const MOST_ATTEMPTS = 50;

/** The JSON object or list with which a text ends, fenced or not, and where it starts. */
export function trailingJson(text: string): { value: Json; start: number } | undefined {
  const body = text.trimEnd().replace(/```$/, '').trimEnd();
  if (!/[}\]]$/.test(body)) return undefined;
  let attempts = 0;
  for (const { index: start } of body.matchAll(/[{[]/g)) {
    const parsed = parseJson(body.slice(start));
    if (parsed.ok) return { value: parsed.value, start };
    if (++attempts === MOST_ATTEMPTS) break;
  }
  return undefined;
}

function callsOf(value: Json, tools: ReadonlySet<string>): Call[] {
  return [value].flat().flatMap((each) => {
    const call = isRecord(each) && isRecord(each.function) ? each.function : each;
    if (!isRecord(call)) return [];
    const tool = call.tool ?? call.name;
    if (typeof tool !== 'string' || !tools.has(tool)) return [];
    return { id: '', tool, args: parseArguments((call.arguments ?? call.parameters ?? call.args) as Json) };
  });
}

/** JSON, or Qwen's `<function=NAME><parameter=KEY>`. What is neither is a call whose arguments are broken. */
function taggedCalls(inner: string, tools: ReadonlySet<string>): Call[] {
  const json = trailingJson(inner);
  const whole = json ? callsOf(json.value, tools) : [];
  if (whole.length > 0) return whole;
  const tool = /(?:"(?:name|tool)"\s*:\s*"|<function=)([^">]+)/.exec(inner)?.[1] ?? 'unknown';
  if (!inner.includes('</function>')) return [{ id: '', tool, args: inner.trim() }];
  const parameters = inner
    .split('<parameter=')
    .slice(1)
    .map((part) => {
      const [head = ''] = part.split('</parameter>');
      return [head.slice(0, head.indexOf('>')), head.slice(head.indexOf('>') + 1).trim()];
    });
  return [{ id: '', tool, args: Object.fromEntries(parameters) }];
}

/**
 * The calls that a model wrote as text: in `<tool_call>` tags, or as the JSON that ends its reply. JSON in the
 * middle of a reply is left alone, since the model may only be quoting it.
 */
export function callsInText(text: string, tools: ReadonlySet<string>): { text: string; calls: Call[] } {
  const [before = '', ...tagged] = text.split('<tool_call>');
  if (tagged.length > 0) {
    return {
      text: before.trim(),
      calls: tagged.flatMap((part) => taggedCalls(part.split('</tool_call>')[0] ?? '', tools)),
    };
  }
  const calls: Call[] = [];
  for (let rest = text; ; ) {
    const json = trailingJson(rest);
    const last = json ? callsOf(json.value, tools) : [];
    if (last.length === 0) return { text: rest, calls };
    calls.unshift(...last);
    rest = rest
      .slice(0, json?.start)
      .trimEnd()
      .replace(/(?:```(?:json)?|[,;])$/, '')
      .trim();
  }
}
