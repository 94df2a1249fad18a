import { matchesIn } from '../../../util/index.ts';
import { writeFile } from './files.ts';
import type { ShellCall } from './scope.ts';
import { EMPTY, literal, type ShellValue } from './shell-value.ts';

const AWK_STRING = /"(?:\\.|[^"\\\n])*"|(?<=(?:^|[~(,!&|{};\n])\s{0,9})\/(?:\\.|[^/\\\n])+\//g;
const AWK_ACTION =
  /\bsystem\s*\(\s*(?:"(\d+)"\s*\))?|(?<!\|)\|(?!\|)&?\s*(?:"(\d+)")?|\bprintf?\b[^;{}\n>]{0,200}>>?\s*"(\d+)"/g;

/** Finds `system()`, pipes and redirections in an awk program. */
export function readAwk(source: ShellValue, { program, command, scope, stdin }: ShellCall): void {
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
