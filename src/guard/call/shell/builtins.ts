import { posix } from 'node:path';
import { readFile, writeFile } from './files.ts';
import { readFind, readXargs } from './find.ts';
import { runFile, runText, setArguments } from './run-code.ts';
import type { ShellCall } from './scope.ts';
import { assign } from './settings.ts';
import { EMPTY, itemsOf, join, literal, mergeInputs, partial, type ShellValue } from './shell-value.ts';

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', '\\': '\\' };

/** Reads the commands that change the shell's state or have a syntax of their own. Returns nothing for others. */
export function readBuiltin(call: ShellCall): ShellValue | undefined {
  const { program, args, command, stdin, scope } = call;
  const operands = args.filter(({ text }) => !/^-./.test(text));
  const [first] = operands;
  switch (program) {
    case 'cd':
    case 'pushd':
    case 'popd':
      return changeFolder(first ?? literal(program === 'cd' ? '~' : '-'), call);
    case 'echo': {
      const start = args.findIndex(({ text }) => !/^-[neE]+$/.test(text));
      const words = join(start < 0 ? [] : args.slice(start), ' ');
      return print({ ...words, text: `${start > 0 ? unescaped(words.text) : words.text}\n` }, call);
    }
    case 'printf':
      if (args[0]?.text !== '-v') return print(format(args), call);
      assign(args[1]?.text ?? '', [format(args.slice(2))], scope);
      return EMPTY;
    case 'read':
    case 'mapfile':
    case 'readarray':
      for (const { text } of operands) {
        scope.variables.set(text, stdin.paths ? itemsOf(stdin, '') : [partial(`$${text}`, stdin.inputs)]);
      }
      return EMPTY;
    case 'shift':
      if (scope.variables.has('@'))
        setArguments(scope.variables.get('@')?.slice(Number(first?.text ?? 1)) ?? [], scope);
      return EMPTY;
    case 'set':
      if (args[0]?.text === '--') setArguments(args.slice(1), scope);
      return undefined;
    case 'unset':
      for (const { text } of operands) scope.variables.set(text, [EMPTY]);
      return undefined;
    case 'export':
    case 'declare':
    case 'local':
      // The parser has found the plain assignments. These were quoted or expanded.
      for (const operand of operands) {
        const [, name, text] = /^(\w+)=(.*)$/s.exec(operand.text) ?? [];
        if (name) assign(name, [{ ...operand, text: text ?? '' }], scope);
      }
      return undefined;
    case 'eval':
      scope.spend(20_000);
      return runText(join(args, ' '), 'shell', call, scope);
    case 'source':
    case '.':
      return first && runFile(first, 'shell', { ...call, args: args.slice(1) }, scope);
    case 'alias':
      for (const { text, ...rest } of operands.filter((operand) => operand.text.includes('='))) {
        runText({ ...rest, text: text.slice(text.indexOf('=') + 1) }, 'shell', call);
      }
      return EMPTY;
    case 'dirname':
    case 'realpath':
    case 'which':
      if (!first || operands.length > 1) return undefined;
      scope.add({ effect: 'read', name: program, command });
      if (program === 'which') return { ...first, text: `/usr/bin/${first.text}` };
      return { ...first, text: program === 'dirname' ? posix.dirname(first.text) : first.text };
    case 'dd': {
      const [source, target] = ['if=', 'of='].map((key) => {
        const found = args.findLast(({ text }) => text.startsWith(key));
        return found && { ...found, text: found.text.slice(key.length) };
      });
      const copied = source ? readFile(source, { name: program, command }, scope, stdin) : stdin;
      if (target) writeFile(target, copied, { name: program, command }, scope);
      return target ? EMPTY : copied;
    }
    case 'find':
      return readFind(call);
    case 'xargs':
    case 'parallel':
      return readXargs(call);
    default:
      return undefined;
  }
}

function changeFolder(target: ShellValue, { scope, command }: ShellCall): ShellValue {
  const isBack = target.text === '-';
  const folder = isBack
    ? (scope.earlierFolders.at(-1) ?? scope.path(partial('$OLDPWD', [])))
    : scope.path(target);
  scope.earlierFolders = isBack ? scope.earlierFolders.slice(0, -1) : [...scope.earlierFolders, scope.folder];
  scope.folder = folder;
  scope.spend(folder.text.length);
  if (scope.depth === 0) scope.add({ effect: 'none', name: 'cd', command, values: [folder] });
  return EMPTY;
}

function print(output: ShellValue, { program, command, scope }: ShellCall): ShellValue {
  const inputs = output.inputs.filter(({ kind }) => kind === 'secret');
  scope.add({ effect: inputs.length > 0 ? 'read' : 'none', name: program, command, inputs });
  return output;
}

function unescaped(text: string): string {
  return text.replace(/\\(?:x([\da-f]{1,2})|(0?[0-7]{1,3})|(.))/gi, (all, hex, octal, letter) =>
    letter
      ? (ESCAPES[letter] ?? all)
      : String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number.parseInt(octal, 8)),
  );
}

/** What `printf` prints. It repeats its format until the arguments are used up. */
function format(args: readonly ShellValue[]): ShellValue {
  const [template = EMPTY, ...values] = args[0]?.text === '--' ? args.slice(1) : args;
  const pattern = unescaped(template.text);
  let text = '';
  let next = 0;
  do {
    text += pattern.replace(/%[-+ #\d.]{0,9}([a-z%])/gi, (_all, type: string) => {
      const value = type === '%' ? type : (values[next++]?.text ?? '');
      return type === 'b' ? unescaped(value) : value;
    });
  } while (next > 0 && next < values.length && text.length < 100_000);
  const isPartial = (next > 0 && next < values.length) || args.some((argument) => argument.isPartial);
  return { text, isPartial, inputs: mergeInputs(args) };
}
