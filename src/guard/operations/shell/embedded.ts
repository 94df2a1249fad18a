import { matchesIn } from '../../../core/text.ts';
import { type Data, EMPTY, literal } from './data.ts';
import { readFile, writeFile } from './files.ts';
import type { Call } from './scope.ts';

const SED_SUBSTITUTION =
  /(?<![a-z])[sy]([^\w\s\\])(?:\\.|(?!\1)[^\\\n])*\1(?:\\.|(?!\1)[^\\])*\1[gpiImM\d]*/gs;
const SED_ADDRESS = /(?<=^|[;,{\n])\s{0,9}\/(?:\\.|[^\\/\n])*\/I?/g;
/** Text that is added on lines of its own. It goes first, since it may look like a substitution. */
const SED_LINES = /^[\d,$]{1,20}[aic]\\\n(?:\\.|[^\\\n])*/s;
const SED_TEXT = /(?<=^|[;{\n\d$])\s{0,9}[aic](?:\\.|[^\\\n])*/gs;
const SED_ACTION = /(?<=^|[;{\n\d$!])\s{0,9}(?:([wWrR]) *([^\n]+)|e(?:[ ;}\n]|$)([^\n]*))/g;
const AWK_STRING = /"(?:\\.|[^"\\\n])*"|(?<=(?:^|[~(,!&|{};\n])\s{0,9})\/(?:\\.|[^/\\\n])+\//g;
const AWK_ACTION =
  /\bsystem\s*\(\s*(?:"(\d+)"\s*\))?|(?<!\|)\|(?!\|)&?\s*(?:"(\d+)")?|\bprintf?\b[^;{}\n>]{0,200}>>?\s*"(\d+)"/g;

/** Finds the files and commands in a sed script: `w FILE`, `r FILE` and `e COMMAND`. */
export function readSed(script: Data, { program, command, scope }: Call): void {
  scope.spend(script.text.length ** 2 / 1000);
  const actions = script.text
    .replace(SED_ADDRESS, '1')
    .replace(SED_LINES, '')
    .replace(SED_SUBSTITUTION, ';')
    .replace(SED_TEXT, '');
  for (const [, letter, file = '', inner] of matchesIn(actions, SED_ACTION)) {
    const label = { name: program, command };
    if (letter?.toLowerCase() === 'w') writeFile(literal(file), EMPTY, label, scope);
    else if (letter) readFile(literal(file), label, scope, EMPTY);
    else if (inner) scope.read.shell(inner, scope.child(), EMPTY);
    else scope.unreadable(command);
  }
}

/** Finds `system()`, pipes and redirections in an awk program. */
export function readAwk(source: Data, { program, command, scope, stdin }: Call): void {
  scope.spend(source.text.length ** 2 / 1000);
  const strings: string[] = [];
  const code = source.text.replace(
    AWK_STRING,
    (quoted) => `"${strings.push(quoted.slice(1, -1).replaceAll('\\"', '"')) - 1}"`,
  );
  for (const [, run, piped, written] of matchesIn(code, AWK_ACTION)) {
    const text = strings[Number(run ?? piped ?? written)];
    if (text === undefined) scope.unreadable(command);
    else if (written) writeFile(literal(text), EMPTY, { name: program, command }, scope);
    else scope.read.shell(text, scope.child(), { ...stdin, text: '', isPartial: true });
  }
}
