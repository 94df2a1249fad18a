import { isRecord, wordSet } from '../../util/index.ts';
import { nameWords } from '../text/index.ts';
import { readToolScript } from './code/tool-script/read-tool-script.ts';
import { type CheckedCall, parseArguments } from './parse-call.ts';
import { FULL_LINK } from './read-value.ts';
import { readToolName } from './tool-name.ts';
import { findProfile } from './tools/find-profile.ts';

const WRAPPER_NAME =
  /(?:^| )(?:call|execute|exec|invoke|run|use)(?: mcp)? (?:tool|function)$|(?:tool|function|mcp) (?:call|execute|invoke)$/;

const BATCH_NAME = /^batch$|\bparallel$/;

/** The two arguments of a tool that calls another, such as `call_tool(name, arguments)`. */
const INNER_TOOL_KEYS = wordSet('tool name slug function');
const INNER_ARGUMENT_KEYS = wordSet('arguments args params parameters input');

function toCheckedCall(tool: string, given: unknown): CheckedCall {
  const args = parseArguments(given);
  return { tool, args: (isRecord(args) ? args : { input: args }) as CheckedCall['args'] };
}

function wrappedCall(args: Record<string, unknown>): CheckedCall | undefined {
  const valuesUnder = (names: ReadonlySet<string>): unknown[] =>
    Object.keys(args)
      .filter((key) => nameWords(key).every((word) => word === 'tool' || names.has(word)))
      .filter((key) => nameWords(key).some((word) => names.has(word)))
      .map((key) => args[key]);
  const [names, inputs] = [valuesUnder(INNER_TOOL_KEYS), valuesUnder(INNER_ARGUMENT_KEYS)];
  const [name] = names;
  // With two possible tool names, or a server given by URL, the inner call cannot be determined.
  const namesServer = Object.values(args).some((value) => typeof value === 'string' && FULL_LINK.test(value));
  const isPlain = names.length === 1 && inputs.length <= 1 && !namesServer;
  const hasLooseArguments = inputs.length === 0 && Object.keys(args).length > 2;
  return isPlain && !hasLooseArguments && typeof name === 'string'
    ? toCheckedCall(name, inputs[0])
    : undefined;
}

/** The calls that a wrapper tool makes, as `call_tool(name, arguments)`, a batch or a script of tool calls does. */
export function innerCallsOf(call: CheckedCall): CheckedCall[] | undefined {
  const roles = findProfile(call.tool)?.roles ?? {};
  const script = Object.entries(call.args).find(([key]) => roles[key] === 'tool-script')?.[1];
  if (typeof script === 'string')
    return readToolScript(script)?.map(({ tool, args }) => toCheckedCall(tool, args));
  const name = readToolName(call.tool).words.join(' ');
  const [list, ...others] = Object.values(call.args);
  const batch = BATCH_NAME.test(name) && Array.isArray(list) && others.length === 0 ? list : [];
  const inner = (WRAPPER_NAME.test(name) ? [call.args] : batch).map((candidate) =>
    isRecord(candidate) ? wrappedCall(candidate) : undefined,
  );
  return inner.length > 0 && inner.every((candidate) => candidate !== undefined) ? inner : undefined;
}
