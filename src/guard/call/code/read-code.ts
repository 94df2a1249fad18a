import { newOperation, type Operation, type ReadContext } from '../operation.ts';
import { resolvePath } from '../resolve-path.ts';
import * as api from './apis.ts';
import { type CodeCall, type Expression, sourcesOfKind, UNKNOWN_TEXT, UNKNOWN_VALUE } from './expression.ts';
import { readFileCall } from './file-calls.ts';
import { findCalls } from './find-calls.ts';
import { usesNetwork } from './library-values.ts';
import { inputsOfValues, readNetworkCall } from './network-calls.ts';
import type { CodeLanguage } from './parse-code.ts';
import { type Command, commandsRunBy, startsProcess } from './process-calls.ts';

const MAX_OPERATIONS = 2000;
const MAX_EVALUATIONS = 50;
const INTERACTIVE_SHELL = /^(?:\S*\/)?(?:(?:ba|z|da)?sh|cmd(?:\.exe)?)(?: -i\b.*)?$/;
// A notebook runs a line that begins with `!` or `%pip` in a shell, and a whole cell that begins with `%%bash`.
const NOTEBOOK_LINE = /^([ \t]*)(?:!(?!=)|%(?=(?:pip|conda|rm|mv|cp) )|%(?:system|sx) )(.+)/gm;
const NOTEBOOK_CELL = /^\s*%%(?:ba)?sh\b.*/;

const argumentsOf = ({ args, options }: CodeCall): Expression[] => [...args, ...options.values()];

/** Every call that code makes, with those in the strings that it evaluates. Undefined if it cannot be read. */
function allCalls(language: CodeLanguage, code: string): CodeCall[] | undefined {
  const sources = new Set([code]);
  let calls: CodeCall[] = [];
  for (const source of sources) {
    const found = findCalls(language, source);
    if (!found || sources.size > MAX_EVALUATIONS) return undefined;
    calls = calls.concat(found);
    for (const { name, args } of found) {
      if (!api.EVALUATE.test(name)) continue;
      for (const text of args[0]?.texts ?? []) if (text.includes('(')) sources.add(text);
    }
  }
  return calls;
}

/** It runs text that was fetched or decoded, or hands a shell to the other end of a connection. */
function runsRemoteCode(call: CodeCall, isOnline: boolean, isConnected: boolean): boolean {
  const [code = UNKNOWN_VALUE] = call.args;
  if (isConnected && api.ATTACH_SHELL.test(call.name)) return true;
  if (call.name === 'import') return usesNetwork(call);
  // As in `.then(eval)`.
  if (isOnline && api.EVALUATE.test(code.name ?? '')) return true;
  const evaluates = api.EVALUATE.test(call.name);
  if (!evaluates && !startsProcess(call)) return false;

  const [program = UNKNOWN_VALUE] = code.items ?? [code];
  const [text = UNKNOWN_TEXT] = program.texts;
  if (isConnected && INTERACTIVE_SHELL.test(text)) return true;
  if (evaluates && isOnline && text === UNKNOWN_TEXT && sourcesOfKind(code.sources, 'file').length === 0)
    return true;
  const isInterpreter = /(?:^|\/)(?:(?:ba|z|da)?sh|python[\d.]*|node)$/.test(text);
  const run = isInterpreter ? argumentsOf(call) : evaluates || text.startsWith(UNKNOWN_TEXT) ? [program] : [];
  return run.some(({ sources }) => sources.some((source) => /^(?:download|decoded):/.test(source)));
}

/**
 * What inline code does beyond computing: its use of the network, of other programs and of files. This is a search
 * for well-known functions, so code that hides them can pass.
 */
export function readCode(
  language: CodeLanguage,
  code: string,
  context: ReadContext,
  readCommand: (command: Command) => Operation[],
): Operation[] {
  const isPython = language === 'python';
  if (isPython && NOTEBOOK_CELL.test(code)) return readCommand(code.replace(NOTEBOOK_CELL, ''));
  const asCall = (_line: string, indent: string, command: string): string =>
    `${indent}os.system(${JSON.stringify(command)})`;
  const calls = allCalls(language, isPython ? code.replace(NOTEBOOK_LINE, asCall) : code);
  if (!calls) return [newOperation('unreadable', language)];

  const requests = new Set(calls.filter(usesNetwork));
  const isConnected = [...requests].some(({ name }) => api.CONNECT.test(name));
  const read = requests.size > 0 ? inputsOfValues(calls.flatMap(argumentsOf), context.cwd) : [];
  const operations: Operation[] = [];
  let changedTo: string | undefined;

  for (const call of calls) {
    const { name, args } = call;
    const cwd = changedTo ?? context.cwd;
    const [first = UNKNOWN_TEXT] = args[0]?.texts ?? [];
    if (name.endsWith('=')) continue;
    if (requests.has(call)) operations.push(readNetworkCall(call, read, cwd));

    if (runsRemoteCode(call, requests.size > 0, isConnected)) {
      operations.push(newOperation('run', name, { hazard: 'remote-code' }));
    } else if (startsProcess(call)) {
      for (const command of commandsRunBy(call, changedTo)) {
        for (const operation of command ? readCommand(command) : [newOperation('run', name)])
          operations.push(operation);
      }
    } else if (api.EVALUATE.test(name)) {
      const inputs = inputsOfValues(args.slice(0, 1), cwd).filter((input) => input.kind === 'file');
      if (inputs.length > 0) operations.push(newOperation('run', name, { inputs }));
    } else if (api.CHANGE_FOLDER.test(name)) {
      // `os.chdir(old)` returns to where `os.getcwd()` was called.
      changedTo = first.startsWith(UNKNOWN_TEXT) || first === '.' ? undefined : resolvePath(first, cwd);
    } else operations.push(...readFileCall(call, cwd));
    if (operations.length > MAX_OPERATIONS) return [...operations, newOperation('unreadable', language)];
  }
  return operations;
}
