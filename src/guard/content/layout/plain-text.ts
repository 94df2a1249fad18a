import { type Leaf, lineEnd, trimmed } from './leaf.ts';

const LABEL = /^[\s*•>-]{0,8}([^\s:：<][^:：<]{0,39})(?::\*{0,2}[ \t]|：)/;
const PAIR = /(?<![^\s,;])([\w.-]{1,40})=(?:"([^"]{0,2000})"|([^\s,;]+))/g;
const SEPARATORS = [/\|/g, /\t/g, /(?<=\S) {2,}/g, /[,;](?! )/g];
const MAX_ROW_LENGTH = 2000;

function splitRow(line: string, separator: RegExp): [number, number][] {
  const cells: [number, number][] = [];
  let start = 0;
  for (const match of line.matchAll(separator)) {
    cells.push([start, match.index]);
    start = match.index + match[0].length;
  }
  return [...cells, [start, line.length]];
}

/**
 * Finds the values in plain text: table cells, `Name: value` lines and `name=value` pairs. Those in the
 * opening lines count as fields, because a tool prints its headers and tables before anyone's prose.
 */
export function readPlainText(text: string): Leaf[] {
  const leaves: Leaf[] = [];
  let kind: Leaf['kind'] = 'field';
  let header: string[] = [];
  let record = 0;
  let isAfterTitleGap = false;

  for (let start = 0, lineIndex = 0; start < text.length; lineIndex++) {
    const end = lineEnd(text, start);
    const line = end - start > MAX_ROW_LENGTH ? '' : text.slice(start, end);
    const before = leaves.length;
    const add = (from: number, to: number, key: string): void => {
      const span = trimmed(text, start + from, start + to);
      if (span.start < span.end) leaves.push({ start: span.start, end: span.end, key, record, kind });
    };

    const pairs = line.includes('=') && !line.includes('<') ? [...line.matchAll(PAIR)] : [];
    const label = LABEL.exec(line);
    const separator = SEPARATORS.find((pattern) => line.search(pattern) >= 0);
    if (pairs.length > 0) {
      record++;
      for (const { index, 0: pair, 1: key = '', 2: quoted } of pairs) {
        const quotes = quoted === undefined ? 0 : 1;
        add(index + key.length + 1 + quotes, index + pair.length - quotes, key);
      }
    } else if (label && !line.includes('|')) {
      add(label[0].length, line.length, label[1] ?? '');
    } else if (separator) {
      record++;
      if (isAfterTitleGap && line.startsWith('|')) kind = 'field';
      const cells = splitRow(line, separator);
      if (cells.length !== header.length) header = cells.map(([from, to]) => line.slice(from, to).trim());
      for (const [column, [from, to]] of cells.entries()) {
        const inner = LABEL.exec(line.slice(from, to));
        add(from + (inner?.[0].length ?? 0), to, inner?.[1] ?? header[column] ?? '');
      }
    } else if (/^\s{0,8}\S+\s{0,8}$/.test(line)) {
      add(0, line.length, '');
    }

    isAfterTitleGap = kind === 'field' && line.trim() === '' && lineIndex < 2;
    if (leaves.length === before) {
      record++;
      // The opening block of fields may be preceded by one title line and a blank line.
      if (leaves.length > 0 || lineIndex > (line.trim() === '' ? 1 : 0)) kind = 'label';
    }
    start = end + 1;
  }
  return leaves;
}
