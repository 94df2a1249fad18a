import type { JsonObject } from '../../util/index.ts';
import type { ModelCall, TextCalls } from '../chat.ts';
import { parseModelArguments } from '../reply-json.ts';

/** Llama writes `[f(a=1), g()]`, and Gemma a `tool_code` fence. */
const START = /```tool_code\s|<\|python_(?:tag|start)\|>|^(?=\[[\w.]{1,128}\()/m;
const TOKEN = /""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|\S/gs;
const CONSTANTS = new Map(Object.entries({ True: 'true', False: 'false', None: 'null' }));
const ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' }));
const MAX_CODE_LENGTH = 20_000;

function stringOf(literal: string): string {
  const quotes = /^(?:"""|''')/.test(literal) ? 3 : 1;
  return literal
    .slice(quotes, -quotes)
    .replace(/\\(u[\da-f]{4}|.)/gis, (whole, code: string) =>
      code.length > 1
        ? String.fromCharCode(Number.parseInt(code.slice(1), 16))
        : (ESCAPES.get(code) ?? whole),
    );
}

/** Keyword arguments whose values are literals. Any others stay text, so that the call counts as broken. */
function argumentsOf(tokens: string[]): JsonObject | string {
  const json = tokens.map((token, index) => {
    const next = tokens[index + 1] ?? '}';
    if (/^["']./s.test(token)) return JSON.stringify(stringOf(token));
    if (next === '=') return JSON.stringify(token);
    if (token === ',' && /^[\]}]$/.test(next)) return '';
    return token === '=' ? ':' : (CONSTANTS.get(token) ?? token);
  });
  const args = parseModelArguments(`{${json.join(' ')}}`);
  return typeof args === 'string' ? tokens.join('') : args;
}

/** Calls in Python's syntax, if the reply ends with them. */
export function pythonCalls(text: string, tools: ReadonlyMap<string, unknown>): TextCalls | undefined {
  const start = START.exec(text);
  const code = start && text.slice(start.index + start[0].length).replace(/```$/, '');
  if (!code || code.length > MAX_CODE_LENGTH) return undefined;
  const tokens: string[] = code.match(TOKEN) ?? [];
  const calls: ModelCall[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] ?? '';
    // As in `print(default_api.read_file(name="a"))`.
    if (/^(?:print|[[\](),;])$/.test(token)) continue;
    const tool = token.replace(/^\w+\./, '');
    const end = tokens.indexOf(')', index);
    if (!tools.has(tool) || tokens[index + 1] !== '(' || end < 0) return undefined;
    calls.push({ id: '', tool, args: argumentsOf(tokens.slice(index + 2, end)) });
    index = end;
  }
  return calls.length > 0 ? { text: text.slice(0, start.index).trim(), calls } : undefined;
}
