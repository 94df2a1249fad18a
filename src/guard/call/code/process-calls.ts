import * as api from './apis.ts';
import { type CodeCall, type Expression, UNKNOWN_TEXT, UNKNOWN_VALUE } from './expression.ts';

export type Command = string | readonly string[];

export const startsProcess = ({ name }: CodeCall): boolean =>
  api.PROCESS.test(name) || api.RUN_PROGRAM.test(name) || api.REPLACE_PROCESS.test(name);

/** A list of words for each choice that any one word has. */
function wordLists(words: readonly Expression[]): string[][] {
  const count = words.reduce((most, word) => Math.max(most, word.texts.length), 1);
  return Array.from({ length: count }, (_, choice) =>
    words.map(({ texts }) => texts[choice] ?? texts[0] ?? UNKNOWN_TEXT),
  );
}

function commandsOf({ name, args, options }: CodeCall): Command[] {
  const [program = options.get('args') ?? UNKNOWN_VALUE, ...rest] = args;
  const words = rest.filter((arg) => !arg.fields).flatMap((arg) => arg.items ?? arg);
  if (api.REPLACE_PROCESS.test(name)) return wordLists([program, ...words.slice(1)]);
  if (api.RUN_PROGRAM.test(name) || (name.startsWith('other.') && words.length > 0)) {
    const lists = wordLists([program, ...words]);
    return options.has('shell') ? lists.map((list) => list.join(' ')) : lists;
  }
  return (program.choices ?? [program]).flatMap<Command>(({ items, texts }) =>
    items ? wordLists(items) : texts,
  );
}

/** Quotes a word for a shell, and leaves `~` and the unknown parts for it to expand. */
function quote(word: string): string {
  const quoted = `'${word.replaceAll("'", `'\\''`).replaceAll(UNKNOWN_TEXT, () => `'"${UNKNOWN_TEXT}"'`)}'`;
  return quoted.replace(/^'~(\/|(?='$))/, "~$1'");
}

/** The commands that a call may run. One whose program is not known is undefined. */
export function commandsRunBy(call: CodeCall, changedTo: string | undefined): (Command | undefined)[] {
  const given = call.options.get('cwd')?.texts[0];
  const folder = given === undefined || given.startsWith(UNKNOWN_TEXT) ? changedTo : given;
  return commandsOf(call).map((command) => {
    const isText = typeof command === 'string';
    // Text that follows an unknown program may hold more commands.
    if (isText ? /^\$X[^;&|\n`]*$/.test(command) : (command[0] ?? UNKNOWN_TEXT).startsWith(UNKNOWN_TEXT))
      return undefined;
    if (folder === undefined) return command;
    return `cd ${quote(folder)}; ${isText ? command : command.map(quote).join(' ')}`;
  });
}
