import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'unbash';
import { quoteForShell } from '../../util/index.ts';
import { MANTLET_PROGRAM, MantletCommand } from '../client-settings/index.ts';

/** Each of these makes Node load other code, and a project's settings can set variables for the user's hooks. */
const CLEARED_VARIABLES = ['NODE_OPTIONS', 'NODE_COMPILE_CACHE', 'OPENSSL_CONF'];

const RUNNER = /(?:^|[\\/])(?:node[\w.-]*|npx|pnpm|yarn|bunx?|exec|env)(?:\.exe|\.cmd)?$/i;

export const isWindows = (): boolean => process.platform === 'win32';

/** Gemini CLI takes exit code 2 as a refusal only if the hook prints some text, which a killed one does not. */
const FAILURE = 'Mantlet could not check this call. Run: mantlet doctor';
const ON_FAILURE = /\|\|\s*(?:exit 2|echo '\{[^']*\}'|\{ echo '[^']*' >&2; exit 2; \})\s*$/;

/** Some clients replace `$NAME` before the shell sees the line, even between quotes, so the quotes end after a `$`. */
function quoteForPosix(word: string): string {
  const quoted = quoteForShell(word);
  return quoted === word && word.includes('\\') ? `'${word}'` : quoted.replaceAll('$', () => "$''");
}

/** PowerShell also ends a string at a curly quote. */
const quoteForPowerShell = (word: string): string => `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

const POWERSHELL_LINE = /^(?:\$env:\w+ = \$null; )*& ((?:'(?:[^']|'')*'(?: |(?=;)))+); (?:exit|if) .*$/;

/** The words of a line that is one command, with or without a step for its failure. Any other script is the user's own. */
function wordsOf(line: string): string[] {
  const quoted = POWERSHELL_LINE.exec(line)?.[1]?.match(/'(?:[^']|'')*'/g);
  if (quoted) return quoted.map((word) => word.slice(1, -1).replace(/(['\u2018-\u201b])\1/g, '$1'));
  const { commands } = parse(line.replace(ON_FAILURE, ''));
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

  /** Takes a shell's line or a list of words. Returns undefined if it starts something else. */
  static parse(command: string | string[], client: string): HookCommand | undefined {
    const words = Array.isArray(command) ? command : command.includes(client) ? wordsOf(command) : [];
    const at = words.findIndex(
      (word, index) =>
        word === 'hook' && words[index + 1] === client && MANTLET_PROGRAM.test(words[index - 1] ?? ''),
    );
    // Other packages also have a dist/cli.mjs with a `hook` command.
    const isOwn = words.includes('--ignore-environment') || /mantlet/i.test(words[at - 1] ?? '');
    // In `log-input mantlet hook codex`, the first word is the user's own.
    const isWrapped = at > 1 && words[0] !== process.execPath && !RUNNER.test(words[0] ?? '');
    return at > 0 && isOwn && !isWrapped
      ? new HookCommand(words.slice(0, at), client, words.slice(at + 2))
      : undefined;
  }

  /** The state folder. Without the flag, each user who runs the command has their own. */
  get home(): string {
    return this.flag('--home') ?? join(homedir(), '.mantlet');
  }

  get words(): string[] {
    return [...this.launcher, 'hook', this.client, ...this.flags];
  }

  /**
   * For a POSIX shell, or on Windows for PowerShell. `failsClosed` makes any failure exit code 2, which stops a call.
   * For an event that ignores the exit code, `fallback` is the answer that is printed after a failure.
   */
  shellLine({ failsClosed, fallback }: { failsClosed?: boolean; fallback?: object } = {}): string {
    const answer = fallback && JSON.stringify(fallback);
    if (isWindows()) {
      const refusal = failsClosed && `[Console]::Error.WriteLine('${FAILURE}'); exit 2`;
      const onFailure = answer ? `${quoteForPowerShell(answer)}; exit 0` : refusal;
      const cleared = CLEARED_VARIABLES.map((name) => `$env:${name} = $null; `).join('');
      const exit = onFailure ? `if (-not $?) { ${onFailure} }` : 'exit $LASTEXITCODE';
      return `${cleared}& ${this.words.map(quoteForPowerShell).join(' ')}; ${exit}`;
    }
    const line = [...CLEARED_VARIABLES.map((name) => `${name}=`), ...this.words.map(quoteForPosix)].join(' ');
    if (answer) return `${line} || echo ${quoteForPosix(answer)}`;
    return failsClosed ? `${line} || { echo '${FAILURE}' >&2; exit 2; }` : line;
  }
}
