import { matchAt, matchesIn } from '../index.ts';
import { kindOfName, type NameKind, SECRET_NAME_PART } from './names.ts';
import { type Secret, secretAt } from './secret.ts';
import { confidenceOf } from './values.ts';

// Finds secrets by the heading of their column: in CSV, Markdown and what a database client prints.

const HEADING = /^[\w \t|,;"*-]{6,1000}$/gm;
const NEXT_LINE = /\r?\n([^\r\n]*)/y;
const RULE = /^[-+|:= ]+$/;
/** A cell's padding and quotes. */
const MARGIN = /^[\s"`*]*/;

function cellsOf(line: string, separator: string): { start: number; text: string }[] {
  // With a separator before the first cell too, no match is empty.
  const pattern = new RegExp(`[${separator}]("[^"]{0,1000}"(?=[${separator}]|$)|[^${separator}]*)`, 'g');
  return matchesIn(separator + line, pattern).map(({ index, 1: padded = '' }) => {
    const margin = MARGIN.exec(padded)?.[0].length ?? 0;
    let end = padded.length;
    while (end > margin && /[\s"`]/.test(padded[end - 1] ?? '')) end--;
    return { start: index + margin, text: padded.slice(margin, end) };
  });
}

function kindOfColumn(name: string, heading: string): NameKind | undefined {
  // A table of tests has a column "pass" too.
  if (/^(?:pass|pin)$/i.test(name) && !/user|login|mail/i.test(heading)) return undefined;
  const kind = kindOfName(name);
  return kind === 'possible' ? undefined : kind;
}

export function findInTables(text: string): Secret[] {
  const secrets: Secret[] = [];
  let end = 0;
  for (const { 0: heading, index } of text.includes('\n') ? matchesIn(text, HEADING) : []) {
    if (index < end || !SECRET_NAME_PART.test(heading)) continue;
    // A list in code has a space after each comma.
    const separator = /\||(?<=\S)\t|[,;](?=\S)/.exec(heading)?.[0];
    if (!separator) continue;
    const kinds = cellsOf(heading, separator).map((cell) => kindOfColumn(cell.text, heading));
    if (!kinds.some(Boolean)) continue;
    end = index + heading.length;
    for (let row = matchAt(NEXT_LINE, text, end); row; row = matchAt(NEXT_LINE, text, end)) {
      const { 0: whole, 1: line = '' } = row;
      const cells = RULE.test(line) ? undefined : cellsOf(line, separator);
      if (cells && cells.length !== kinds.length) break;
      end += whole.length;
      for (const [column, { start, text: value }] of (cells ?? []).entries()) {
        const kind = kinds[column];
        // A column "Token" may list a parser's tokens, so a key must look random.
        const valueKind = kind === 'key' ? 'possible' : kind;
        if (valueKind && !/\s/.test(value) && confidenceOf(valueKind, value, 'literal'))
          secrets.push(secretAt(end - line.length + start, value, 'likely'));
      }
    }
  }
  return secrets;
}
