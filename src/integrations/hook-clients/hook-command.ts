import { parse } from 'unbash';
import { quoteForShell } from '../../util/index.ts';
import { MANTLET_PROGRAM, MantletCommand } from '../client-settings/index.ts';

/** Each of these makes Node load other code, and a project's settings can set variables for the user's hooks. */
export const CLEARED_VARIABLES = ['NODE_OPTIONS', 'NODE_COMPILE_CACHE', 'OPENSSL_CONF'];

export const isWindows = (): boolean => process.platform === 'win32';

/** In a POSIX shell, a bare backslash is dropped. */
const quoteForPosix = (word: string): string =>
  /^[\w/.:-]*\\[\w/.:\\-]*$/.test(word) ? `'${word}'` : quoteForShell(word);

/** PowerShell also ends a string at a curly quote. */
const quoteForPowerShell = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

const POWERSHELL_LINE = /^(?:\$env:\w+ = \$null; )*& ((?:'(?:[^']|'')*' ?)+); (?:exit|if) .*$/;

/** The words of a line that is one command, with or without `|| exit 2`. Any other script is the user's own. */
function wordsOf(line: string): string[] {
  const quoted = POWERSHELL_LINE.exec(line)?.[1]?.match(/'(?:[^']|'')*'/g);
  if (quoted) return quoted.map((word) => word.slice(1, -1).replace(/(['\u2018-\u201b])\1/g, '$1'));
  const { commands } = parse(line.replace(/\|\|\s*exit 2\s*$/, ''));
  const command = commands.length === 1 ? commands[0]?.command : undefined;
  if (command?.type !== 'Command' || !command.name) return [];
  return [command.name, ...command.suffix].flatMap((word) => (word.type === 'Word' ? word.value : []));
}

/** A command line that starts `mantlet hook CLIENT`. */
export class HookCommand extends MantletCommand {
  constructor(
    launcher: string[],
    readonly client: string,
    flags: string[],
  ) {
    super(launcher, flags);
  }

  /** Returns undefined for words that start something else. */
  static fromWords(words: string[], client: string): HookCommand | undefined {
    const at = words.findIndex(
      (word, index) =>
        word === 'hook' && words[index + 1] === client && MANTLET_PROGRAM.test(words[index - 1] ?? ''),
    );
    // Other packages also have a dist/cli.mjs with a `hook` command.
    const isOwn = words.includes('--ignore-environment') || /mantlet/i.test(words[at - 1] ?? '');
    return at > 0 && isOwn ? new HookCommand(words.slice(0, at), client, words.slice(at + 2)) : undefined;
  }

  static parse(line: string, client: string): HookCommand | undefined {
    return line.includes(client) ? HookCommand.fromWords(wordsOf(line), client) : undefined;
  }

  get words(): string[] {
    return [...this.launcher, 'hook', this.client, ...this.flags];
  }

  /** For a POSIX shell, or on Windows for PowerShell. `failsClosed` makes any failure exit code 2, which stops a call. */
  shellLine({ failsClosed = false } = {}): string {
    if (isWindows()) {
      const exit = failsClosed ? 'if (-not $?) { exit 2 }' : 'exit $LASTEXITCODE';
      const cleared = CLEARED_VARIABLES.map((name) => `$env:${name} = $null; `).join('');
      return `${cleared}& ${this.words.map(quoteForPowerShell).join(' ')}; ${exit}`;
    }
    const line = [...CLEARED_VARIABLES.map((name) => `${name}=`), ...this.words.map(quoteForPosix)].join(' ');
    return failsClosed ? `${line} || exit 2` : line;
  }
}
