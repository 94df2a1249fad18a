import type { Input, Operation, Value } from '../operation.ts';
import { EVERYDAY_TASK, READING_SUBCOMMAND, SENDING_FLAG, VERBS } from '../programs/verbs.ts';
import { type Data, inputsOf, partial } from './data.ts';
import type { Call } from './scope.ts';
import { downloadsFrom, isClearlyLink, linkValue } from './values.ts';

const OUTSIDE_PATH = /^(?:\/(?!dev\/(?:null|std))[\w.*]|\/$|~(?:\/|$)|\.\.(?:\/|$)|[a-z]:[\\/])[^\n]*$/i;

/** What a subcommand, task or flag says by its name alone, such as `db:reset` or `--purge`. */
export function effectOfName(word: string): Pick<Operation, 'effect' | 'askedBy'> | undefined {
  if (!/^[\w:-]{1,60}$/.test(word) || EVERYDAY_TASK.test(word)) return undefined;
  const words = word.replace(/(?<=[a-z])(?=[A-Z])|[_:-]+/g, ' ').toLowerCase();
  return VERBS.find(([pattern]) => pattern.test(word.startsWith('-') ? word : words))?.[1];
}

/** Judges a program that is not in the table by its arguments. `script` is its file, if it has one. */
export function readUnlisted(
  { program, args, command, stdin, scope }: Call,
  script: readonly Input[] = [],
): Data {
  const links: Value[] = [];
  const paths: Value[] = [];
  for (const argument of args) {
    const value = { ...argument, text: argument.text.replace(/^[\w-]+=/, '') };
    if (isClearlyLink(value.text)) links.push(linkValue(value));
    else if (OUTSIDE_PATH.test(value.text)) paths.push(scope.path(value));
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
  const inputs = inputsOf([...args, stdin]);
  const sends = inputs.length > 0 || flags.some((flag) => SENDING_FLAG.test(flag));
  const stated = verb
    ? effectOfName(verb)
    : links.length > 0
      ? ({ effect: sends ? 'send' : 'fetch' } as const)
      : undefined;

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
