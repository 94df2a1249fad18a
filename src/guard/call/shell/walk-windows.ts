import { CMDLETS, PLAIN_METHOD } from '../programs/windows.ts';
import { applyProfile } from './apply-profile.ts';
import { readFile, writeFile } from './files.ts';
import { lookUp, matchProfile } from './match-profile.ts';
import type { Shell } from './scope.ts';
import { EMPTY, join, literal, mergeInputs, partial, type ShellValue } from './shell-value.ts';
import { expandWindowsWord, tokenize, variableName, type WindowsLanguage } from './windows-words.ts';

const SEPARATOR = /^(?:[;|\n]|&&|\|\|)$/;
const KEYWORD =
  /^(?:if|else|elseif|foreach|for|while|do|try|catch|finally|switch|param|return|exit|throw|break|rem|@?echo\.|::.*)$/i;
const METHOD = /^(?:[$['"].*)?(?:\.|::)([^.:\\/]+)$/s;
const CHANGE_FOLDER = /^(?:cd|chdir|sl|set-location|push-location|pushd)$/;

/** A token as it was written, and its value. A group in brackets is one word, written `(`. */
interface Word {
  token: string;
  value: ShellValue;
}

/** Reads PowerShell or cmd text as pipelines of words. Anything else is `unreadable`. */
export function walkWindows(text: string, scope: Shell, language: WindowsLanguage): ShellValue {
  scope.spend(200 + text.length * 20 + text.length ** 2 / 200);
  const queue = tokenize(text, language).reverse();

  const readGroup = (stdin: ShellValue, isNested: boolean): ShellValue => {
    const outputs: ShellValue[] = [];
    let words: Word[] = [];
    let input = stdin;
    let variable: string | undefined;
    for (;;) {
      const token = queue.pop();
      const isLast = token === undefined || token === ')' || token === '}';
      if (isLast || SEPARATOR.test(token) || (token === '&' && words.length > 0)) {
        if (words.length > 0) input = readWords(words, scope, input, language);
        if (token !== '|' && words.length > 0) {
          if (variable) scope.variables.set(variable, [input]);
          else outputs.push(input);
          [input, variable] = [stdin, undefined];
        }
        words = [];
        if (!isLast) continue;
        if ((token === undefined) === isNested) scope.unreadable(text);
        return join(outputs);
      }
      const assigned = words.length === 0 ? /^(\$[\w:]+)(?:\+?=(.*))?$/s.exec(token) : null;
      if (assigned && (assigned[2] !== undefined || /^\+?=$/.test(queue.at(-1) ?? ''))) {
        variable = variableName(assigned[1] ?? '');
        if (assigned[2] === undefined) queue.pop();
        else if (assigned[2]) queue.push(assigned[2]);
      } else if (/^[$@]?[({]$/.test(token)) {
        scope.variables.set('_', [partial('$_', input.inputs)]);
        const value = readGroup(EMPTY, true);
        const method = token === '(' ? METHOD.exec(words.at(-1)?.token ?? '') : null;
        // After `(…)`, a method is a word of its own, and the group before it is its object.
        const object = method
          ? words.splice(method[0].startsWith('.') ? -2 : -1).map((word) => word.value)
          : [];
        const result = method ? callMethod(method[1] ?? '', value, object, scope) : value;
        words.push({
          token: '(',
          value: result.isPartial ? { ...result, text: result.text || '$(…)' } : result,
        });
      } else if (/^['"`^]$/.test(token)) scope.unreadable(text);
      else if (token !== ',') words.push({ token, value: expandWindowsWord(token, scope, language) });
    }
  };
  return readGroup(EMPTY, false);
}

function readWords(all: Word[], scope: Shell, stdin: ShellValue, language: WindowsLanguage): ShellValue {
  const isRedirect = (word: Word | undefined): boolean => /^[\d*]?>>?$/.test(word?.token ?? '');
  const words = all.filter((word, index) => !/^[\d*]?>/.test(word.token) && !isRedirect(all[index - 1]));
  const output = readCommand(words, scope, stdin, language);
  for (const [index, { value }] of all.entries()) {
    if (isRedirect(all[index - 1]) && value.text.toLowerCase() !== 'nul') {
      writeFile(value, output, { name: '>', command: `> ${value.text}` }, scope);
    }
  }
  return output;
}

function readCommand(words: Word[], scope: Shell, stdin: ShellValue, language: WindowsLanguage): ShellValue {
  const start = words[0]?.token ?? '';
  const isCall = start === '&' || start === '.' || (language === 'cmd' && /^call$/i.test(start));
  const argv = words.slice(isCall ? 1 : 0).map(({ value }) => value);
  const [first, ...args] = argv;
  if (!first) return EMPTY;
  const command = argv.map(({ text }) => text).join(' ');
  const program = first.text.toLowerCase().replace(/^@/, '');
  if (language === 'cmd' && /^(?:if|for)$/.test(program)) {
    scope.unreadable(command);
    return EMPTY;
  }
  if (KEYWORD.test(start)) return join(args);
  if (!isCall && language === 'powershell' && /^[-$('"[\d@!]/.test(start))
    return argv.length === 1 ? join(argv) : partial('', mergeInputs(argv));
  if (CHANGE_FOLDER.test(program))
    return scope.read.argv([literal('cd'), ...args.slice(-1)], scope, stdin, command);

  // Outside cmd, `rm -rf` and `curl -d` are most likely meant for the programs of those names.
  const isAlias =
    !/^(?:rm|curl|wget)$/.test(program) ||
    !args.some(({ text }) => /^-(?:-|[a-zA-Z]$|rf$|fr$|[fsSL]+$)/.test(text));
  const profile = isAlias
    ? (lookUp(CMDLETS, program) ?? lookUp(CMDLETS, program.replace(/(?<=-).*/s, '*')))
    : undefined;
  if (profile) {
    const call = { program, args, command, stdin, scope };
    scope.spend(500 + stdin.text.length);
    return applyProfile(matchProfile({ ...profile, syntax: 'windows' }, call), call);
  }
  return scope.read.argv([{ ...first, text: first.text.replaceAll('\\', '/') }, ...args], scope, stdin);
}

/** A call of a .NET method. */
function callMethod(name: string, argument: ShellValue, object: ShellValue[], scope: Shell): ShellValue {
  const operands = join([argument, ...object], ' ');
  const method = name.toLowerCase();
  const command = `${name}(${operands.text})`;
  const link = /\w{2,9}:\/\/\S+/.exec(operands.text)?.[0];
  if (link && /^download(?:string|data)$/.test(method)) {
    const inputs = operands.inputs.filter(({ kind }) => kind !== 'output');
    return scope.read.argv([literal('curl'), { ...operands, text: link, inputs }], scope, EMPTY, command);
  }
  if (/^readall(?:text|lines|bytes)$/.test(method) && argument.text && !link)
    return readFile(argument, { name, command }, scope, EMPTY);
  if (method === 'frombase64string')
    return partial('', [...operands.inputs, { kind: 'output', text: 'base64 -d' }]);
  if (!PLAIN_METHOD.test(method)) scope.unreadable(command);
  return partial('', operands.inputs);
}
