import { wordSet } from '../../util/index.ts';
import type { ToolPolicy } from '../policy/index.ts';
import { type Effect, nameWords } from '../text/index.ts';
import { type ArgumentWithRole, argumentsOf, isShell } from './argument-roles.ts';
import { readCode } from './code/read-code.ts';
import { readPageScript } from './code/read-page-script.ts';
import { effectInArguments } from './effect-in-arguments.ts';
import type { InferredTool } from './infer-tool.ts';
import {
  fileInput,
  newOperation,
  type Operation,
  pathTarget,
  type ReadContext,
  type Value,
} from './operation.ts';
import type { CheckedCall, ToolDefinition } from './parse-call.ts';
import { readPatch } from './read-patch.ts';
import { FULL_LINK, inferValues, readDestinations } from './read-value.ts';
import { resolvePath } from './resolve-path.ts';
import { readPowerShell, readShell } from './shell/read-shell.ts';
import { readSql } from './sql/read-sql.ts';
import { readToolName } from './tool-name.ts';

/** A call, with all that is known of its tool. */
export interface DescribedCall {
  call: CheckedCall;
  definition: ToolDefinition;
  policy: ToolPolicy;
  tool: InferredTool;
}

/** If a call has one of these arguments, its paths are in a remote service and not on this machine. */
const REMOTE_WORDS = wordSet('repo repository owner bucket project host site');
/** Things that only the user sees, and whose changes are easy to undo. */
const PRIVATE_NOUNS = wordSet('cart basket wishlist draft drafts scratchpad');
const EFFECT_OF_METHOD = new Map<string, Effect>(
  Object.entries({ get: 'fetch', head: 'fetch', post: 'send', put: 'send', patch: 'send', delete: 'delete' }),
);

/** Typed into a terminal, keys such as Ctrl-U or Backspace change the line. Alone, as Ctrl-C is, they spell nothing. */
const EDITS_LINE = /(?![\t\n\r])\p{Cc}/u;
const MAX_KEYS_LENGTH = 12;

/** The operations of an argument that holds a command, a query, a patch or code. */
function readProgram(
  { role, text, argv, path }: ArgumentWithRole,
  context: ReadContext,
): Operation[] | undefined {
  const wholeText = (effect: Effect, name: string): Operation =>
    newOperation(effect, name, { command: text });
  switch (role) {
    case 'command': {
      // `sudo -i` opens a shell and gives it nothing to run yet.
      const operations = readShell(argv ?? text, context);
      if (path === 'chars' && text.length > MAX_KEYS_LENGTH && EDITS_LINE.test(text))
        operations.push(wholeText('unreadable', 'typed keys'));
      return operations.length > 0 ? operations : [wholeText('run', text.split(/\s/)[0] ?? '')];
    }
    case 'powershell':
      return readPowerShell(text, context);
    case 'query':
      return readSql(text, context);
    case 'patch':
      return readPatch(text, context);
    case 'page-script':
      return readPageScript(text);
    case 'python':
    case 'javascript':
      return [
        wholeText('run', role),
        ...readCode(role, text, context, (command) => readShell(command, context)),
      ];
    case 'output':
      return [newOperation('write', 'save', { values: [pathTarget(resolvePath(text, context.cwd))] })];
    case 'tool-script':
      return [wholeText('unreadable', 'a script of tool calls')];
    default:
      return undefined;
  }
}

function valuesOf(argument: ArgumentWithRole, tool: string, local: ReadContext | undefined): Value[] {
  const { role, path, text } = argument;
  if (role === undefined) return inferValues(argument, readToolName(tool).nouns);
  if (role === 'destination' || (role !== 'content' && FULL_LINK.test(text)))
    return readDestinations(argument);
  const isPath = role === 'path' || role === 'source';
  if (isPath && local)
    return [{ ...pathTarget(resolvePath(text, local.cwd, local.realPath)), argument: path }];
  if (isPath || role === 'target') return [{ role: 'target', kind: 'name', text, argument: path }];
  return [{ role: 'content', kind: 'text', text, argument: path }];
}

/** Refines the effect inferred from the tool's name, using the call's arguments. */
function refineEffect(effect: Effect, { call, tool }: DescribedCall, values: Value[]): Effect {
  const { effectBy } = tool.profile ?? {};
  const choice = String(call.args[effectBy?.argument ?? '']);
  const chosen = effectBy && Object.hasOwn(effectBy.values, choice) ? effectBy.values[choice] : undefined;
  if (chosen) return chosen;
  if (tool.basis === 'policy' && tool.tier === 'read_only') return effect;
  // A bare host name may be only a search term, but a full link is there to be opened.
  const opensLink = values.some(
    ({ role, kind, text }) =>
      role === 'destination' &&
      kind === 'link' &&
      (tool.tier === 'network' || /^www\.|\//i.test(text) || /fetch/i.test(call.tool)),
  );
  const methodEffect = EFFECT_OF_METHOD.get(String(call.args.method).toLowerCase());
  if (opensLink && methodEffect && ['read', 'fetch', 'unknown'].includes(effect)) return methodEffect;
  if (effect === 'read') {
    const isGuess = !tool.profile && tool.basis !== 'annotations';
    return (isGuess ? effectInArguments(call) : undefined) ?? (opensLink ? 'fetch' : effect);
  }
  const hasPath = values.some(({ kind }) => kind === 'path');
  // With no path, this is some other system's tool that shares its name with a coding agent's.
  if (effect === 'write' && !hasPath && !tool.profile?.isRoutine) return 'change';
  const isOnlyFiles =
    values.every(({ kind, role }) => kind === 'path' || role !== 'target') ||
    values.some(({ kind, text }) => kind === 'path' && /\.\w+$/.test(text));
  const editsFiles = hasPath && isOnlyFiles && values.every(({ role }) => role !== 'destination');
  return editsFiles && (effect === 'create' || effect === 'change') ? 'write' : effect;
}

/** The operations of the tool itself, as opposed to those of any command or code in its arguments. */
function declaredOperations(described: DescribedCall, values: Value[], sources: Value[]): Operation[] {
  const { call, tool } = described;
  const { isRoutine, isRecursive, isContained, requestWords } = tool.profile ?? {};
  const { words } = readToolName(call.tool);
  const all = [...values, ...sources];
  const paths = values.filter(({ kind }) => kind === 'path');
  const isPrivate = words.some((word) => PRIVATE_NOUNS.has(word));
  const namesRecursion = words.some((word) => /^(?:rf|tree|recursive(?:ly)?)$/.test(word));
  return tool.effects.flatMap((inferred): Operation[] => {
    const effect = refineEffect(inferred, described, all);
    const operation = newOperation(effect, call.tool, {
      values: all,
      inputs: (effect === 'send' ? [...sources, ...paths] : sources).map(({ text }) => fileInput(text)),
      isRoutine,
      requestWords,
      isContained: isContained ?? (isPrivate && ['create', 'change', 'delete'].includes(effect)),
      isRecursive: isRecursive ?? (call.args.recursive === true || namesRecursion),
    });
    if (effect === 'write' && paths.length > 0 && sources.length > 0)
      return [
        { ...operation, effect: 'read', values: sources },
        { ...operation, values },
      ];
    if (effect !== 'fetch' || paths.length === 0) return [operation];
    const link = values.find(({ kind }) => kind === 'link')?.text ?? call.tool;
    return [
      { ...operation, values: all.filter((value) => !paths.includes(value)) },
      { ...operation, effect: 'write', values: paths, inputs: [{ kind: 'download', text: link }] },
    ];
  });
}

/** An e-mail address typed into a web form is data sent to that site, not a recipient. */
function demoteFormEmails(values: Value[]): Value[] {
  if (!values.some(({ role, kind }) => role === 'destination' && kind === 'link')) return values;
  const isTyped = ({ argument = '', kind }: Value): boolean =>
    kind === 'email' && /^(?:values?|inputs?)$/.test(nameWords(argument).at(-1) ?? '');
  return values.map((value) => (isTyped(value) ? { ...value, role: 'target' } : value));
}

/** The operations of a call to a tool that is not a wrapper. */
export function readToolOperations(described: DescribedCall, outer: ReadContext): Operation[] {
  const { call, definition, policy, tool } = described;
  const roles = tool.profile?.roles ?? {};
  const toolArguments = argumentsOf(
    definition,
    call.args,
    (path, key) => policy.args?.[path]?.role ?? (Object.hasOwn(roles, key) ? roles[key] : undefined),
  );
  const cwd = resolvePath(toolArguments.find(({ role }) => role === 'cwd')?.text ?? '.', outer.cwd);
  const context = { ...outer, cwd };
  const isRemote = toolArguments.some(
    ({ role, words }) => !role && words.some((word) => REMOTE_WORDS.has(word)),
  );

  const programs: Operation[] = [];
  const values: Value[] = [];
  const sources: Value[] = [];
  // A command or code describes the whole call only if the tool is known to do nothing but run it.
  const onlyRuns =
    tool.profile !== undefined ||
    tool.effects.every((effect) => /^(?:read|deploy|unknown|change)$/.test(effect));
  let isCoveredByProgram = false;
  for (const argument of toolArguments.filter(({ role }) => role !== 'cwd')) {
    const operations = readProgram(argument, context);
    for (const operation of operations ?? []) programs.push({ ...operation, argument: argument.path });
    if (argument.role === 'output') continue;
    const isCommand = argument.role === 'command' || argument.role === 'powershell';
    const runsHere = !isRemote && (!isCommand || isShell(definition));
    if (operations && (argument.isExplicit || (onlyRuns && (runsHere || argument.role === 'query')))) {
      isCoveredByProgram = true;
      continue;
    }
    const hasLocalPaths = !isRemote || policy.args?.[argument.path]?.role !== undefined;
    const list = argument.role === 'source' && !isRemote ? sources : values;
    list.push(...valuesOf(argument, call.tool, hasLocalPaths ? context : undefined));
  }
  const needsDeclared =
    !isCoveredByProgram || policy.effect !== undefined || values.some(({ role }) => role === 'destination');
  return [
    ...(needsDeclared ? declaredOperations(described, demoteFormEmails(values), sources) : []),
    ...programs,
  ];
}
