import type { Input, Operation, Value } from '../operation.ts';
import { CREDENTIALS } from '../path-patterns.ts';
import {
  EVERYDAY_TASK,
  READING_SUBCOMMAND,
  SENDING_FLAG,
  UNDOES_MIGRATIONS,
  UNLISTED_VERBS,
} from '../programs/unlisted-programs.ts';
import type { ShellCall } from './scope.ts';
import { mergeInputs, partial, type ShellValue } from './shell-value.ts';
import { downloadsFrom, isClearlyLink, isPartialHost, linksIn, linkValue } from './values.ts';

const OUTSIDE_PATH = /^(?:\/(?!dev\/(?:null|std))[\w.*]|\/$|~(?:\/|$)|\.\.(?:\/|$)|[a-z]:[\\/])[^\n]*$/i;

/** What a subcommand, task or flag says by its name alone, such as `db:reset` or `--purge`. */
export function effectOfName(word: string): Pick<Operation, 'effect' | 'requestWords'> | undefined {
  if (!/^[\w:-]{1,60}$/.test(word) || EVERYDAY_TASK.test(word)) return undefined;
  const words = word.replace(/(?<=[a-z])(?=[A-Z])|[_:-]+/g, ' ').toLowerCase();
  return UNLISTED_VERBS.find(([pattern]) => pattern.test(word.startsWith('-') ? word : words))?.[1];
}

const isCredential = ({ kind, text }: Input): boolean =>
  kind === 'secret' || (kind === 'file' && CREDENTIALS.test(text.toLowerCase()));

/** Judges a program without a profile by its arguments. `script` is its file, if it has one. */
export function readUnlisted(
  { program, args, command, stdin, scope }: ShellCall,
  script: readonly Input[] = [],
): ShellValue {
  const links: Value[] = [];
  const paths: Value[] = [];
  for (const argument of args) {
    const value = { ...argument, text: argument.text.replace(/^[\w-]+=/, '') };
    if (isClearlyLink(value.text) || isPartialHost(value)) links.push(linkValue(value));
    else if (OUTSIDE_PATH.test(value.text)) paths.push(scope.path(value));
    // A project's own script is often given text to work on.
    else if (script.length === 0) links.push(...linksIn(value));
  }
  const words = args.map(({ text }) => text);
  const flags = words.filter((word) => word.startsWith('-')).map((flag) => flag.replace(/=.*/s, ''));
  const subcommands = words
    .filter((word, index) => !word.startsWith('-') && !/^--?\w[^=]*$/.test(words[index - 1] ?? ''))
    .slice(0, 2);
  const isHarmless =
    flags.includes('--help') ||
    flags.includes('--dry-run') ||
    EVERYDAY_TASK.test(subcommands[0] ?? '') ||
    READING_SUBCOMMAND.test(subcommands[1] ?? '');
  const verb = isHarmless ? undefined : [...subcommands, ...flags].find(effectOfName);
  const inputs = mergeInputs([...args, stdin]);
  const sends = inputs.length > 0 || flags.some((flag) => SENDING_FLAG.test(flag));
  let stated = verb ? effectOfName(verb) : undefined;
  if (!isHarmless && UNDOES_MIGRATIONS.test(words.join(' '))) stated = effectOfName('db:drop');
  if (links.length > 0) stated ??= { effect: sends ? 'send' : 'fetch' };
  if (script.length === 0 && stdin.inputs.some(isCredential)) stated ??= { effect: 'unknown' };

  if (!stated || script.length > 0) {
    scope.add({ effect: 'run', name: program, command, values: paths, inputs: [...script] });
  }
  const files = paths.map(({ text }): Input => ({ kind: 'file', text }));
  if (stated) {
    const name = verb ? `${program} ${verb}` : program;
    const sent = stated.effect === 'send' ? [...inputs, ...files] : inputs;
    scope.add({ ...stated, name, command, values: [...links, ...paths], inputs: sent });
  }
  return partial('', [{ kind: 'output', text: command }, ...inputs, ...files, ...downloadsFrom(links)]);
}
