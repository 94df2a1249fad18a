import { isRecord, type Json, wordSet } from '../../util/index.ts';
import { findAddresses, nameWords } from '../text/index.ts';
import { MAX_CALL_VALUES, type ToolDefinition } from './parse-call.ts';
import { type Argument, CONTENT_KEYS } from './read-value.ts';
import { looksLikeSql } from './sql/read-sql.ts';
import { readToolName } from './tool-name.ts';
import type { ToolArgumentRole } from './tools/tool-profile.ts';

export interface ArgumentWithRole extends Argument {
  /** Absent for an ordinary value, which `inferValues` reads. */
  role?: ToolArgumentRole;
  /** The words of a command that was given as a list. */
  argv?: string[];
  /** The role came from the policy or a profile, and was not inferred. */
  isExplicit: boolean;
}

/** Looks up the role that the policy or a profile assigns to an argument, by its dotted path and its own key. */
type ExplicitRole = (dottedPath: string, key: string) => ToolArgumentRole | undefined;

// A `_KEYS` list is matched against the last word of an argument's name.
export const COMMAND_KEYS = wordSet('command commands cmd cmdline commandline script shell argv');
const QUERY_KEYS = wordSet('sql query queries q statement statements');
const CODE_KEYS = wordSet('code source program snippet');
const PATCH_KEYS = wordSet('patch diff');
const FOLDER_KEYS = wordSet('cwd workdir');
const PATH_KEYS = wordSet(
  'path paths file files filename filepath dir directory folder attachment attachments',
);
/** One end of a move or a copy, which may be a path. */
const ENDPOINT_KEYS = wordSet('source src destination dest dst target from to old new');
/** Any word of a name that marks a file as only read. */
const SOURCE_WORDS = wordSet('source src from input attachment attachments image template');
const SHELL_NOUNS = wordSet('bash shell sh zsh terminal cmd command commands process script powershell');

const ROOTED_PATH = /^(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?!\/)[^\n]*$|^file:\/\/|^\.\w\S*$|^~$/;
/** A program's name, and then a flag, a pipe or a redirection. */
const COMMAND_SHAPE =
  /^(?:sudo )?[a-z][\w./-]{0,40} (?:[\w./:=@~-]{1,200} ){0,3}(?:--?[A-Za-z]|\| ?\w|&& |>>? ?[~/.])/;
const PATCH_SHAPE = /^(?:\*\*\* Begin Patch|diff --git |--- \S[^\n]{0,1000}\n\+\+\+ )/;

/** Whether its name or its description says that the tool is a shell. */
export function isShell({ name, description = '' }: ToolDefinition): boolean {
  const { words, effects } = readToolName(name);
  const isShellWord = (word: string): boolean => SHELL_NOUNS.has(word);
  const runs = words.some((word) => /^(?:run|exec|execute|start|spawn)$/.test(word));
  if (runs ? words.length === 1 || words.some(isShellWord) : words.every(isShellWord))
    return effects.every((effect) => effect === 'deploy');
  return /^[^.]{0,80}\b(?:(?:shell|bash|terminal) command|command in (?:a|the) (?:shell|terminal))/i.test(
    description,
  );
}

function isPath({ words, text }: Argument): boolean {
  const key = words.at(-1) ?? '';
  if (ROOTED_PATH.test(text)) return true;
  if (PATH_KEYS.has(key) || (/^names?$/.test(key) && words.some((word) => PATH_KEYS.has(word))))
    return !text.includes('://');
  const shape = ENDPOINT_KEYS.has(key)
    ? /^[^\s@]*(?:\/[^\s@]*|\.[a-z]{1,4})$/i
    : /^[^\s@/]+\/\S*\.[a-z]{1,4}$/i;
  return text.length <= 1000 && shape.test(text) && findAddresses(text)[0]?.start !== 0;
}

function languageOf({ name }: ToolDefinition, text: string): ToolArgumentRole {
  const toolName = name.toLowerCase();
  if (/browser|page|evaluate/.test(toolName)) return 'page-script';
  if (/python|jupyter|notebook/.test(toolName)) return 'python';
  return /\b(?:const|let|require)\b|=>|\bfrom ['"]/.test(text) ? 'javascript' : 'python';
}

/** Infers an argument's role from its key, the tool's name and the shape of its text. */
function inferRole(definition: ToolDefinition, argument: Argument): ToolArgumentRole | undefined {
  const { words, text } = argument;
  const key = words.at(-1) ?? '';
  const { effects, words: toolWords } = readToolName(definition.name);
  const shell = toolWords.includes('powershell') ? 'powershell' : 'command';
  const isText = CONTENT_KEYS.has(key);
  if (FOLDER_KEYS.has(key) || words.includes('working')) return 'cwd';
  if (PATCH_SHAPE.test(text) && (PATCH_KEYS.has(key) || !isText)) return 'patch';
  if (key === 'sql' || ((QUERY_KEYS.has(key) || !isText) && looksLikeSql(text))) return 'query';
  const isCode = (CODE_KEYS.has(key) || key === 'script') && /[\s(]/.test(text) && !isShell(definition);
  if (isCode && /\w\(/.test(text)) return languageOf(definition, text);
  if (COMMAND_KEYS.has(key) || (isCode && key === 'code')) return shell;
  if (isShell(definition) && (/^(?:input|line|text|code)$/.test(key) || (!isText && /\s/.test(text))))
    return shell;
  if (isText) return undefined;
  if (!effects.includes('read') && COMMAND_SHAPE.test(text)) return shell;
  const isFileName = key === 'name' && toolWords.includes('file') && /^\S+\.\w{1,8}$/.test(text);
  if (!isPath(argument) && !isFileName) return undefined;
  const isMoved = toolWords.includes('move') || toolWords.includes('rename');
  return words.some((word) => SOURCE_WORDS.has(word)) && !isMoved ? 'source' : 'path';
}

/** `{command: 'rm', args: ['-r', 'a']}` is one command. */
function withArgv(node: Record<string, unknown>): Record<string, unknown> {
  const key = Object.keys(node).find((name) => /^(?:command|cmd|program|executable)$/.test(name));
  const listKey = Object.keys(node).find((name) => /^(?:args|arguments|argv)$/.test(name));
  if (!key || !listKey) return node;
  const { [key]: program, [listKey]: list, ...others } = node;
  const words = Array.isArray(list) ? list.filter((word) => typeof word !== 'object').map(String) : [];
  if (typeof program !== 'string' || words.length === 0 || words.length !== (list as Json[]).length)
    return node;
  const command = /\s/.test(program) ? [program, ...words].join(' ') : [program, ...words];
  return { ...others, [COMMAND_KEYS.has(key) ? key : 'command']: command };
}

const PATCH_VERBS = new Map([
  ['create_file', 'Add'],
  ['update_file', 'Update'],
  ['delete_file', 'Delete'],
]);

/** OpenAI's `apply_patch` tool gives one file of a patch as `{type, path, diff}`. */
function withPatch(node: Record<string, unknown>): Record<string, unknown> {
  const { type, path, diff = '', ...others } = node;
  const verb = typeof type === 'string' && PATCH_VERBS.get(type);
  if (!verb || typeof path !== 'string' || typeof diff !== 'string' || 'patch' in others) return node;
  return { ...others, patch: `*** Begin Patch\n*** ${verb} File: ${path}\n${diff}\n*** End Patch` };
}

/** Flattens the arguments to their scalars, plus any keys that are addresses. Stops after `MAX_CALL_VALUES`. */
export function argumentsOf(
  definition: ToolDefinition,
  args: Json,
  explicitRole: ExplicitRole,
): ArgumentWithRole[] {
  const found: ArgumentWithRole[] = [];
  const visit = (node: Json, path: string, key: string, outerRole?: ToolArgumentRole): void => {
    const explicit = explicitRole(path.replace(/\[\d+\]/g, ''), key) ?? outerRole;
    if (found.length > MAX_CALL_VALUES || explicit === 'none') return;
    const words = nameWords(key);
    const isExplicit = explicit !== undefined;
    if (Array.isArray(node)) {
      const isCommand = explicit ? explicit === 'command' : COMMAND_KEYS.has(words.at(-1) ?? '');
      const isArgv = isCommand && !key.endsWith('s') && node.every((word) => typeof word === 'string');
      if (isArgv && node.length > 1 && !/\s/.test(node[0] ?? ''))
        found.push({ path, words, text: node.join(' '), argv: node, role: 'command', isExplicit });
      else for (const [index, item] of node.entries()) visit(item, `${path}[${index}]`, key, explicit);
    } else if (isRecord(node)) {
      for (const [inner, item] of Object.entries(withPatch(withArgv(node)))) {
        const innerPath = path ? `${path}.${inner}` : inner;
        if (inner.includes('@') || inner.includes('://'))
          found.push({ path: innerPath, words: [], text: inner, isExplicit: false });
        visit(item as Json, innerPath, inner, explicit === 'content' ? explicit : undefined);
      }
    } else if (node !== null) {
      const argument = { path, words, text: String(node).trim() };
      if (typeof node === 'boolean') found.push({ ...argument, isExplicit: false });
      else if (argument.text !== '')
        found.push({ ...argument, role: explicit ?? inferRole(definition, argument), isExplicit });
    }
  };
  visit(args, '', '');
  return found;
}
