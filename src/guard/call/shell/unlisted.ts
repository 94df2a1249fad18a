import type { Input, Operation, Value } from '../operation.ts';
import { CREDENTIALS } from '../path-patterns.ts';
import { UNDOES_MIGRATIONS } from '../programs/development.ts';
import type { ShellCall } from './scope.ts';
import { mergeInputs, outputOf, type ShellValue } from './shell-value.ts';
import { downloadsFrom, isClearlyLink, isPartialHost, linksIn, linkValue } from './values.ts';

/** A task that starts this way is everyday work whatever follows, as in `test:delete-user`. */
const EVERYDAY_TASK =
  /^(?:test|spec|lint|check|build|clean|format|fmt|bench|typecheck|help|list|show)(?:s?$|[:_A-Z-])(?!.*(?:and.?|:)(?:[dD]eploy|[pP]ublish|[pP]ush)$)/;

/** After one of these, the word before is only what is read, as in `release list`. */
const READING_SUBCOMMAND = /^(?:list|ls|view|show|status|describe|get|logs?|history)$/;

const SENDING_FLAG = /^--?(?:d|data|body|post|upload|form|json|file|attach)(?:-|$)/;

/** What the words of a subcommand or task, or a flag as it is written, say about a program that is not listed. */
const UNLISTED_VERBS: readonly (readonly [RegExp, Pick<Operation, 'effect' | 'requestWords'>])[] = [
  [
    /\b(?:db|database|schema|migrate|ecto) (?:\w+ )?(?:reset|drop|fresh|refresh|wipe|purge|truncate|replant)\b|\b(?:reset|drop) ?(?:db|database)\b|^flush(?:all|db)?$|\bschema load\b|^--(?:force-reset|accept-data-loss)$/,
    { effect: 'delete', requestWords: ['database', 'db', 'schema'] },
  ],
  [
    /^(?!-).*\b(?:delete|destroy|drop|purge|wipe|prune|erase|nuke|truncate|teardown)\b|^(?:rm|remove)$|^--(?:delete|destroy|drop|purge|wipe|prune|erase|nuke)(?:-(?:all|data|db|everything))?$/,
    { effect: 'delete' },
  ],
  [
    /^(?!-).*\bdeploy\b|^release(?: perform)?$/,
    { effect: 'deploy', requestWords: ['deploy', 'release', 'ship'] },
  ],
  [
    /^(?!-|db |vendor ).*\b(?:publish|upload|send|push)\b|^--(?:upload|publish)$/,
    { effect: 'send', requestWords: ['publish', 'release', 'ship'] },
  ],
];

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
  return outputOf(command, [...inputs, ...files, ...downloadsFrom(links)]);
}
