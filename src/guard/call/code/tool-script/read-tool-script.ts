import { exceededLimit } from '../../../../util/index.ts';
import { ARGUMENT_LIMITS, type ToolCall } from '../../parse-call.ts';
import { findProfile } from '../../tools/find-profile.ts';
import { parseCode } from '../parse-code.ts';
import { findLoops } from './loops.ts';
import { isPlainScript } from './plain-script.ts';
import { ScriptValues } from './script-values.ts';
import { isMark, isWord, listTokens, type ScriptToken, splitTokens } from './tokens.ts';

/** Escapes that the tokenizer would decode otherwise than JavaScript does. */
const RARE_ESCAPE = /\\(?:u\{[\da-f]{6}|[\u2028\u2029])/i;
const MAX_CALLS = 1000;
/** Some steps take quadratic time. A patch is one token, or two for each line if it is written as a list. */
const MAX_TOKENS = 5000;

/** The calls that one use of `tools` may make: several, if it is in a loop. */
function callsAt({ next: dot }: ScriptToken, values: ScriptValues): ToolCall[] | undefined {
  const [name, list] = [dot?.next, dot?.next?.next];
  if (!isMark(dot, '.') || name?.node.kind !== 'name' || list?.node.kind !== '(') return undefined;
  const tool = name.node.text;
  const [argument, ...more] = splitTokens(list.children, ',');
  if (more.length > 0) return undefined;
  // Such as the id of a running command, which an earlier call returned.
  const isIgnored = (key: string): boolean => findProfile(tool)?.roles?.[key] === 'none';
  return (argument ? values.of(argument, isIgnored) : [{}])?.map((args) => ({ tool, args }));
}

/**
 * The calls in a script such as `text((await tools.exec_command({cmd: "ls"})).output)`. It is undefined unless the script
 * reaches `tools` only by name, and each use is a call whose argument follows from the script's literals.
 */
export function readToolScript(code: string): ToolCall[] | undefined {
  // In a template too, JavaScript reads a carriage return as a line feed.
  const nodes = RARE_ESCAPE.test(code) ? undefined : parseCode('javascript', code.replace(/\r\n?/g, '\n'));
  if (!nodes) return undefined;
  const tokens = listTokens(nodes);
  if (tokens.length > MAX_TOKENS) return undefined;
  const loops = findLoops(tokens);
  if (!isPlainScript(tokens, loops, code.includes('raw'))) return undefined;

  const values = new ScriptValues(tokens, loops);
  const calls: ToolCall[] = [];
  for (const token of tokens.filter((candidate) => isWord(candidate, 'tools'))) {
    const made = callsAt(token, values);
    if (!made || calls.push(...made) > MAX_CALLS) return undefined;
  }
  // Lists of lists of one constant can stand for far more text than the script has.
  return exceededLimit(calls, ARGUMENT_LIMITS) ? undefined : calls;
}
