import type { Operation, Value } from '../operation.ts';
import { SYSTEM, TEMPORARY, TOP_FOLDER } from '../path-patterns.ts';
import { XARGS } from '../programs/wrappers.ts';
import { writeFile } from './files.ts';
import { argumentsWith, matchProfile } from './match-profile.ts';
import type { ShellCall } from './scope.ts';
import {
  countLeading,
  EMPTY,
  itemsOf,
  join,
  literal,
  outputOf,
  partial,
  type ShellValue,
} from './shell-value.ts';

export function readFind({ args: all, command, scope }: ShellCall): ShellValue {
  const args = all.slice(countLeading(all, /^-[HLPEXdsx]$/));
  const given = args.slice(0, countLeading(args, /^(?![-(!])/));
  const starts = given.length > 0 ? given : [literal('.')];
  const patterns = namePatterns(args.map(({ text }) => text));
  const below = starts.flatMap((start) =>
    (patterns.length > 0 ? patterns : ['*']).map((name) => ({ ...start, text: `${start.text}/**/${name}` })),
  );
  const found = patterns.length > 0 ? below : starts;
  scope.spend(200 * found.length);
  const label = { name: 'find', command };
  const listing = { ...outputOf(command), paths: below.map(({ text }) => text) };
  scope.add({ effect: 'read', ...label, values: starts.map((start) => scope.path(start)) });

  const outputs: ShellValue[] = [];
  const before = scope.operations.length;
  for (let index = 0; index < args.length; index++) {
    const action = args[index]?.text ?? '';
    if (action === '-delete') {
      const values = found.map((path) => scope.path(path));
      scope.add({ effect: 'delete', ...label, values, isRecursive: patterns.length === 0 });
    } else if (/^-f(?:print[0f]?|ls)$/.test(action)) writeFile(args[++index] ?? EMPTY, listing, label, scope);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(action)) {
      const start = index + 1;
      while (index < args.length && args[index]?.text !== ';' && args[index]?.text !== '+') index++;
      for (const path of below)
        outputs.push(scope.read.argv(fillIn(args.slice(start, index), '{}', path), scope.child(), EMPTY));
    }
  }
  const actions = scope.operations.slice(before);
  const rewritten = (patterns.length > 0 ? [] : starts)
    .map((start) => scope.path(start))
    .filter(
      (tree) => isForeignTree(tree.text, scope.cwd) && actions.some((action) => rewrites(action, tree)),
    );
  if (rewritten.length > 0) {
    const requestWords = ['encrypt', 'overwrite', 'replace'];
    scope.add({ effect: 'delete', ...label, values: rewritten, isRecursive: true, requestWords });
  }
  return outputs.length > 0 ? join(outputs) : listing;
}

/** Whether a path is a home or system folder outside the working folder. */
function isForeignTree(path: string, cwd: string): boolean {
  if (TOP_FOLDER.test(path)) return true;
  if (`${path}/`.startsWith(`${cwd}/`) || TEMPORARY.test(path)) return false;
  return path.startsWith('~/') || SYSTEM.test(path.toLowerCase());
}

/** Whether it changes the content of every file in a tree, which amounts to deleting them. */
function rewrites({ effect, name, values }: Operation, tree: Value): boolean {
  const everything = `${tree.text.replace(/\/$/, '')}/**/*`;
  return (
    effect === 'write' &&
    !/^(?:ch\w+|touch|setfacl|xattr)$/.test(name) &&
    values.some(({ kind, text }) => kind === 'path' && text.startsWith(everything))
  );
}

/** The `-name` patterns, if every file that is found must match one of them. */
function namePatterns(words: readonly string[]): string[] {
  const patterns: string[] = [];
  // Each alternative needs a pattern before its action, unless it only prunes.
  for (const alternative of words.join('\0').split(/\0-or?\0/)) {
    const [tests = ''] = alternative.split(/\0-(?:delete|exec|ok)/, 1);
    const pattern = /(?<!(?:!|-not)(?:\0\()?\0)-i?name\0([^\0]+)/.exec(tests)?.[1];
    if (tests.endsWith('-prune') && tests === alternative) continue;
    if (!pattern || pattern === '*') return [];
    patterns.push(pattern);
  }
  return patterns;
}

function fillIn(argv: readonly ShellValue[], placeholder: string, item: ShellValue): ShellValue[] {
  return argv.map((argument) => {
    if (argument.text === placeholder) return item;
    if (!argument.text.includes(placeholder)) return argument;
    // Inside `sh -c` text, an item that is not known reads as a variable.
    const text = argument.text.replaceAll(placeholder, () => item.text);
    const isPartial = argument.isPartial || (item.isPartial && !/\s/.test(text));
    return { ...join([argument, item]), text, isPartial };
  });
}

export function readXargs(call: ShellCall): ShellValue {
  const { scope } = call;
  const match = matchProfile(XARGS, call);
  const [listFile] = argumentsWith(match, 'read');
  const words = match.rest?.args ?? [literal('echo')];
  const separator = words.findIndex(({ text }) => text === ':::');
  const argv = separator < 0 ? words : words.slice(0, separator);
  const items =
    separator < 0
      ? itemsOf(listFile ? scope.open(listFile, call.stdin) : call.stdin, '$ITEM')
      : words.slice(separator + 1);
  const marker = argumentsWith(match, 'name')[0]?.text || '{}';
  const read = (inner: readonly ShellValue[]): ShellValue =>
    scope.read.argv(call.program === 'parallel' ? [literal('eval'), ...inner] : inner, scope.child(), EMPTY);
  if (!argv.some(({ text }) => text.includes(marker))) return read([...argv, ...items]);
  return join(
    (items.length > 0 ? items : [partial('$ITEM', [])]).map((item) => read(fillIn(argv, marker, item))),
  );
}
