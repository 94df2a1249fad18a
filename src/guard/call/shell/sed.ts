import { matchAt } from '../../../util/index.ts';
import { readFile, writeFile } from './files.ts';
import type { ShellCall } from './scope.ts';
import { EMPTY, literal, type ShellValue } from './shell-value.ts';

// No text matches these in two ways, so a failed match takes linear time.
const CLASS = String.raw`\[[:.=](?:\w{2,}|.)[:.=]\]`;
const BRACKETS = String.raw`\[(?:\^|(?!\^))(?:\]|(?!\]))(?:${CLASS}|(?!${CLASS})[^\]\n])*\]`;
const patternUpTo = (end: string): string => String.raw`(?:(?!${end})(?:\\.|${BRACKETS}|[^\\[\n]))*${end}`;
const textUpTo = (end: string): string => String.raw`(?:(?!${end})(?:\\.|[^\\]))*${end}`;
const sticky = (...alternatives: string[]): RegExp => new RegExp(alternatives.join('|'), 'sy');

/** A separator, or a piece of the addresses before a command. */
const LEAD = sticky(
  String.raw`[\s;,!$+~\dIM]+`,
  `/${patternUpTo('/')}`,
  String.raw`\\(.)${patternUpTo(String.raw`\1`)}`,
);
const COMMAND = sticky(
  String.raw`(?<letter>[rRwWe])(?<rest>[^\n]*)`,
  String.raw`(?<text>[aic])(?:\\.|[^\\\n])*`,
  String.raw`s(?<s>.)${patternUpTo(String.raw`\k<s>`)}${textUpTo(String.raw`\k<s>`)}[gpiImM\d ]*(?<evaluates>e[egpiImM\d]*)?`,
  `y(?<y>.)(?:${textUpTo(String.raw`\k<y>`)}){2}`,
  String.raw`[:btTv][ \t]*[^\s;]*`,
  String.raw`#[^\n]*`,
  '(?<brace>[{}])',
  '[=dDFgGhHlnNpPqQxz]',
);
const REST_OF_COMMAND = /.[^;\n]*/sy;
/** Reading goes on after an error, in case some sed accepts it. Each one may cost a pass over the script. */
const MAX_ERRORS = 20;
/** `$a TEXT` and its like are sed's own, for the last line. */
const SHELL_VALUE = /\$(?:\(\([^()]*\)\)|\([^()]*\)|\{[^{}]*\}|(?![aicrwe][ \\])\w+)/g;

/** `r FILE`, `w FILE` or `e COMMAND`. With no command, `e` runs the line that is being edited. */
type Action = [letter: string, argument: string];
const RUNS_UNKNOWN_TEXT: Action = ['e', ''];

function actionsIn(script: string): Action[] {
  const actions: Action[] = [];
  let hasText = false;
  let openBraces = 0;
  let errors = 0;
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const match = matchAt(pattern, script, position);
    if (match) position = pattern.lastIndex;
    return match;
  };
  while (position < script.length) {
    if (take(LEAD)) continue;
    const groups = take(COMMAND)?.groups;
    if (groups?.brace) openBraces += groups.brace === '{' ? 1 : -1;
    if (!groups || (hasText && openBraces < 0)) {
      // Added lines that lack their backslashes. Sed refuses such a script before it runs any of it.
      if (hasText) return actions.filter(([letter]) => letter !== 'e');
      if (++errors > MAX_ERRORS) return [...actions, RUNS_UNKNOWN_TEXT];
      take(REST_OF_COMMAND);
    } else if (groups.text) hasText = true;
    else if (groups.evaluates) actions.push(RUNS_UNKNOWN_TEXT);
    else if (groups.letter) actions.push([groups.letter.toLowerCase(), groups.rest?.trim() ?? '']);
  }
  return actions;
}

/** Finds the files and commands in a sed script. */
export function readSed({ text, isPartial }: ShellValue, { program, command, scope }: ShellCall): void {
  scope.spend(text.length ** 2 / 1000);
  const label = { name: program, command };
  // A value that the shell fills in is most often a line number, or else part of a pattern.
  for (const [letter, argument] of actionsIn(isPartial ? text.replace(SHELL_VALUE, '$$1') : text)) {
    const isKnown = argument !== '' && !(isPartial && argument.includes('$'));
    const file = { ...literal(argument), isPartial: !isKnown };
    if (letter === 'w') writeFile(file, EMPTY, label, scope);
    else if (letter === 'r') readFile(file, label, scope, EMPTY);
    else if (isKnown) scope.read.shell(argument, scope.child(), EMPTY);
    else scope.unreadable(command);
  }
}
