import { type Assignment, type Command, type For, forEachChild, parse, type SyntaxNode } from 'unbash';
import { expandValue, expandWord } from './expand.ts';
import { readArgv } from './read-argv.ts';
import { withRedirects } from './redirects.ts';
import type { Shell } from './scope.ts';
import { assign } from './settings.ts';
import { EMPTY, join, literal, mergeInputs, partial, type ShellValue } from './shell-value.ts';

const MAX_LOOP_VALUES = 64;
const SILENT = /^(?:|:|true|echo(?: -n)? ?|printf |cat \/dev\/null)$/;

/** Parses shell text and adds its operations to the scope. Returns what it prints. */
export function walkText(text: string, scope: Shell, stdin: ShellValue): ShellValue {
  // The parser takes quadratic time over substitutions that are never closed.
  const substitutions = text.split(/[$<>]\(/).length - 1;
  scope.spend(200 + text.length + (substitutions * text.length) / 50);
  const script = parse(text);
  if (script.errors?.length) scope.unreadable(text);
  return walkChildren(script, scope, stdin);
}

export function walk(node: SyntaxNode, scope: Shell, stdin: ShellValue): ShellValue {
  scope.spend(20);
  switch (node.type) {
    case 'Script':
      if (node.errors?.length) scope.unreadable(node.errors[0]?.message ?? '');
      return walkChildren(node, scope, stdin);
    case 'Command':
      return withRedirects(
        node.redirects,
        scope,
        stdin,
        (input) => walkCommand(node, scope, input),
        printsNothing(node),
      );
    case 'Redirected':
      return withRedirects(node.redirects, scope, stdin, (input) => walk(node.command, scope, input));
    case 'Pipeline':
      return node.commands.reduce(
        (input, command) => walk(command, node.commands.length > 1 ? scope.child() : scope, input),
        stdin,
      );
    case 'Statement':
      return walk(node.command, node.background ? scope.child() : scope, stdin);
    case 'Subshell':
      return walk(node.body, scope.child(), stdin);
    case 'AndOr':
    case 'If':
    case 'Case':
    case 'While':
      return walkBranches(node, scope, stdin);
    case 'For':
      return walkFor(node, scope, stdin);
    case 'Function':
      defineFunction(node.name.value, node.body, scope);
      return EMPTY;
    case 'Word':
      expandValue(node, scope, stdin);
      return EMPTY;
    default:
      return walkChildren(node, scope, stdin);
  }
}

function walkChildren(node: SyntaxNode, scope: Shell, stdin: ShellValue): ShellValue {
  const outputs: ShellValue[] = [];
  forEachChild(node, (child) => outputs.push(walk(child, scope, stdin)));
  return join(outputs.filter((output) => output !== EMPTY));
}

/** Every branch is read. Afterwards, a variable that one of them changed could hold either value. */
function walkBranches(node: SyntaxNode, scope: Shell, stdin: ShellValue): ShellValue {
  const before = scope.child().variables;
  const output = walkChildren(node, scope, stdin);
  for (const [name, old] of before) {
    const now = scope.variables.get(name) ?? [];
    if (now !== old) scope.variables.set(name, [partial(`$${name}`, mergeInputs([...old, ...now]))]);
  }
  return output;
}

function walkFor({ name, wordlist, body }: For, scope: Shell, stdin: ShellValue): ShellValue {
  const listed =
    wordlist?.flatMap((word) => expandWord(word, scope, stdin)) ?? scope.variables.get('@') ?? [];
  const isFollowed = listed.length > 0 && listed.length <= MAX_LOOP_VALUES;
  return join(
    (isFollowed ? listed : [partial(`$${name.value}`, mergeInputs(listed))]).map((value) => {
      scope.variables.set(name.value, [value]);
      return walk(body, scope, stdin);
    }),
  );
}

function defineFunction(name: string, body: SyntaxNode, scope: Shell): void {
  const pipesToItself = (node: SyntaxNode): boolean => {
    let found =
      node.type === 'Pipeline' &&
      node.commands.filter((inner) => inner.type === 'Command' && inner.name?.value === name).length > 1;
    forEachChild(node, (child) => {
      found ||= pipesToItself(child);
    });
    return found;
  };
  scope.spend(body.end - body.pos);
  if (pipesToItself(body)) {
    scope.add({ effect: 'run', name: 'fork bomb', command: name, hazard: 'wipe' });
    return;
  }
  scope.functions.set(name, body);
  scope.uncalled.set(body, scope);
}

function printsNothing({ name, args, redirects }: Command): boolean {
  if (redirects.length === 0 || args.length > 2) return false;
  return SILENT.test(
    (name ? [name, ...args] : []).map((word) => (word.type === 'Word' ? word.value : word.name)).join(' '),
  );
}

function walkCommand(node: Command, scope: Shell, stdin: ShellValue): ShellValue {
  const argv = (node.name ? [node.name, ...node.args] : []).flatMap((word) => {
    if (word.type === 'Word') return expandWord(word, scope, stdin);
    // An argument of `export`, `local` or `declare`.
    walkAssignment(word, scope, stdin);
    return literal(word.name);
  });
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');
  const outer = assignments.map(({ name }) => [name, scope.variables.get(name)] as const);
  for (const assignment of assignments) walkAssignment(assignment, scope, stdin);
  if (argv.length === 0) return EMPTY;
  const output = readArgv(argv, scope, stdin);
  for (const [name, value] of outer) {
    if (value) scope.variables.set(name, value);
    else scope.variables.delete(name);
  }
  return output;
}

function walkAssignment({ name, value, append, index }: Assignment, scope: Shell, stdin: ShellValue): void {
  if (index) expandValue(index, scope, stdin);
  const before = append || index ? (scope.variables.get(name) ?? [partial(`$${name}`, [])]) : [];
  if (value.type === 'ArrayValue') {
    assign(name, [...before, ...value.elements.flatMap((word) => expandWord(word, scope, stdin))], scope);
  } else {
    const values = [...before, expandValue(value, scope, stdin)];
    assign(name, index ? values : [join(values)], scope);
  }
}
