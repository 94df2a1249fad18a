import { forEachChild, type ParameterExpansionPart, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { distinct } from '../../../util/index.ts';
import { isSecretVariable } from '../../../util/secrets/index.ts';
import type { Shell } from './scope.ts';
import {
  EMPTY,
  itemsOf,
  join,
  literal,
  mergeInputs,
  partial,
  type ShellValue,
  split,
} from './shell-value.ts';

const PRESET = new Map([
  ['HOME', '~'],
  ['TMPDIR', '/tmp'],
  ['IFS', ' '],
  // These differ from run to run, but are always digits.
  ['$', '$$'],
  ['RANDOM', '$RANDOM'],
]);

/** The arguments that a word becomes. Reads the commands that are substituted in it. */
export function expandWord(word: Word, scope: Shell, stdin: ShellValue): ShellValue[] {
  if (!word.parts) return [literal(word.value)];
  let words: ShellValue[][] = [[]];
  for (const part of word.parts) {
    const choices =
      part.type === 'BraceExpansion' && !part.parts
        ? expandBraces(part.text, scope).map((text) => [literal(text)])
        : [expandPart(part, scope, stdin, false)];
    words = words.flatMap((fields) => choices.map((choice) => append(fields, choice, scope)));
  }
  const isQuoted = word.parts.some(({ type }) => type.endsWith('Quoted'));
  return words.flat().filter(({ text }) => text || isQuoted);
}

/** As `expandWord` where the shell does not split, as in an assignment or a heredoc. */
export function expandText(parts: readonly WordPart[], scope: Shell, stdin: ShellValue): ShellValue {
  return join(parts.map((part) => join(expandPart(part, scope, stdin, true), ' ')));
}

export function expandValue(word: Word, scope: Shell, stdin: ShellValue): ShellValue {
  return word.parts ? expandText(word.parts, scope, stdin) : literal(word.value);
}

/** Joins the last field to the first of the next ones. */
function append(fields: readonly ShellValue[], next: readonly ShellValue[], scope: Shell): ShellValue[] {
  const joined = join([...fields.slice(-1), ...next.slice(0, 1)]);
  scope.spend(20 * (fields.length + next.length) + joined.text.length);
  return next.length > 0 ? [...fields.slice(0, -1), joined, ...next.slice(1)] : [...fields];
}

/** Lists are expanded. A range such as `{1..9}` stays, like a glob. */
function expandBraces(text: string, scope: Shell): string[] {
  scope.spend(100 + text.length);
  const list = /\{([^{},]*,[^{}]*)\}/.exec(text);
  if (!list) return [text];
  const [before, after] = [text.slice(0, list.index), text.slice(list.index + list[0].length)];
  return distinct((list[1] ?? '').split(',').flatMap((item) => expandBraces(before + item + after, scope)));
}

function expandPart(
  part: WordPart,
  scope: Shell,
  stdin: ShellValue,
  isQuoted: boolean,
): readonly ShellValue[] {
  const fields = (values: readonly ShellValue[]): readonly ShellValue[] => {
    for (const { text } of values) scope.spend(text.length);
    const separators = scope.variables.get('IFS')?.[0]?.text;
    return isQuoted
      ? values
      : values.flatMap((value) => (value.isPartial ? value : split(value, separators)));
  };
  switch (part.type) {
    case 'Literal':
    case 'Glob':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      if (part.type === 'Glob' && part.parts) substitutionsIn(part, scope, stdin);
      return [literal(part.value)];
    case 'DoubleQuoted':
    case 'LocaleString':
      if (part.parts.length === 0) return [EMPTY];
      return part.parts.reduce<ShellValue[]>(
        (all, inner) => append(all, expandPart(inner, scope, stdin, true), scope),
        [],
      );
    case 'SimpleExpansion':
      return fields(lookUp(part.text.slice(1), part.text, scope));
    case 'ParameterExpansion':
      return fields(expandParameter(part, scope, stdin));
    case 'CommandExpansion': {
      const output = part.script ? scope.read.node(part.script, scope.child(), stdin) : partial('', []);
      if (output.paths) return itemsOf(output, part.text);
      const text = output.text.trimEnd();
      return fields([{ ...output, text: output.isPartial ? text || part.text : text }]);
    }
    case 'ProcessSubstitution': {
      const pipe = part.script ? scope.read.node(part.script, scope.child(), stdin) : EMPTY;
      return [{ ...literal(part.text), pipe }];
    }
    default:
      return [partial(part.text, substitutionsIn(part, scope, stdin))];
  }
}

function lookUp(name: string, written: string, scope: Shell): readonly ShellValue[] {
  const known = scope.variables.get(name === '*' ? '@' : name);
  if (known) return known;
  if (name === 'PWD') return [{ ...literal(scope.cwd), isPartial: scope.folder.isPartial === true }];
  const preset = PRESET.get(name);
  if (preset) return [literal(preset)];
  return [partial(written, isSecretVariable(name) ? [{ kind: 'secret', text: `$${name}` }] : [])];
}

function expandParameter(
  part: ParameterExpansionPart,
  scope: Shell,
  stdin: ShellValue,
): readonly ShellValue[] {
  const { parameter, prefix, index, operation } = part;
  const values = lookUp(parameter, part.text, scope);
  const inner = substitutionsIn(part, scope, stdin);
  const isWhole = !prefix && (!index || index.text === '@' || index.text === '*');
  if (isWhole && !operation) return values;
  if (isWhole && operation?.type === 'Default' && !operation.operator.endsWith('+')) {
    if (values.some(({ text, isPartial }) => text && !isPartial)) return values;
    if (values.every(({ text }) => !text)) return [expandValue(operation.operand, scope, stdin)];
  }
  // A length, or a test of whether it is set, does not reveal the value.
  const hidesValue = prefix === '#' || (operation?.type === 'Default' && operation.operator.endsWith('+'));
  return [partial(part.text, mergeInputs([{ inputs: inner }, ...(hidesValue ? [] : values)]))];
}

/** Reads the commands inside a node whose own value cannot be known, and returns what flows out of them. */
function substitutionsIn(node: SyntaxNode, scope: Shell, stdin: ShellValue): ShellValue['inputs'] {
  scope.spend(20);
  const outputs: ShellValue[] = [];
  forEachChild(node, (child) => {
    if (child.type === 'Script') outputs.push(scope.read.node(child, scope.child(), stdin));
    else if (child.type === 'SimpleExpansion') outputs.push(...expandPart(child, scope, stdin, true));
    else outputs.push(partial('', substitutionsIn(child, scope, stdin)));
  });
  return mergeInputs(outputs);
}
