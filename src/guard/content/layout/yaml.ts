import { closingQuote, type Leaf, lineEnd, trimmed } from './leaf.ts';

const LINE_START =
  /( *)((?:-(?: +|(?=\r?\n))){0,8})(?:([^\s:'"#<|][^\s:]{0,79}(?: [^\s:]{1,30}){0,3}):(?=\s|$) *)?/y;
const SKIPPED_LINE = /(?:---|#[^\n]*|[ \t]*)\r?(?:\n|$)/y;
const INLINE_LIST = /^\[[^[\]'"]{0,2000}\]$/;

/** Where a plain or block scalar ends: before the first line that is indented no deeper than `column`. */
function scalarEnd(text: string, from: number, column: number): number {
  let end = lineEnd(text, from);
  for (let next = end + 1; next < text.length; ) {
    const nextEnd = lineEnd(text, next);
    const { start } = trimmed(text, next, nextEnd);
    if (start < nextEnd) {
      if (start - next <= column) break;
      end = nextEnd;
    }
    next = nextEnd + 1;
  }
  return end;
}

function inlineItems(text: string, list: Leaf): Leaf[] {
  return [...text.slice(list.start, list.end).matchAll(/[^[\],\s][^[\],]*/g)].map(({ index, 0: item }) => ({
    ...list,
    ...trimmed(text, list.start + index, list.start + index + item.length),
  }));
}

/**
 * Reads block YAML and anything like it, such as mail headers. A library parser is many times slower and
 * gives up on near-YAML. Returns undefined unless every line is a key, a list item or part of a scalar.
 */
export function readYamlLike(text: string): Leaf[] | undefined {
  const leaves: Leaf[] = [];
  const parents: { column: number; key: string; record: number }[] = [];
  let records = 0;

  for (let index = 0; index < text.length; ) {
    SKIPPED_LINE.lastIndex = index;
    if (SKIPPED_LINE.test(text)) {
      index = SKIPPED_LINE.lastIndex;
      continue;
    }
    LINE_START.lastIndex = index;
    const [prefix = '', indent = '', dashes = '', name] = LINE_START.exec(text) ?? [];
    if (!dashes && !name) return undefined;

    // A list may be indented at the same level as its key.
    while ((parents.at(-1)?.column ?? -1) >= indent.length + (dashes ? 1 : 0)) {
      if (!dashes && parents.at(-1)?.column === indent.length) break;
      parents.pop();
    }
    const column = indent.length + (name ? dashes.length : 0);
    const sibling = name && parents.at(-1)?.column === column ? parents.pop() : undefined;
    const record = name ? (sibling?.record ?? ++records) : (parents.at(-1)?.record ?? ++records);
    const key = name ?? parents.at(-1)?.key ?? '';
    if (name) {
      const start = index + column;
      leaves.push({ start, end: start + name.length, key: parents.at(-1)?.key ?? '', record, kind: 'key' });
      parents.push({ column, key, record });
    }

    const start = index + prefix.length;
    const quote = text[start];
    if (quote === '"' || quote === "'") {
      const end = closingQuote(text, start, quote === '"' ? 'backslash' : 'doubled');
      if (end < 0) return undefined;
      index = lineEnd(text, end);
      if (text.slice(end + 1, index).trim() !== '') return undefined;
      leaves.push({ start: start + 1, end, key, record, kind: 'field' });
    } else if (quote !== undefined && quote !== '\n' && quote !== '\r') {
      index = scalarEnd(text, start, column);
      const from = quote === '|' || quote === '>' ? Math.min(lineEnd(text, start), index) : start;
      const leaf: Leaf = { ...trimmed(text, from, index), key, record, kind: 'field' };
      const isList = quote === '[' && INLINE_LIST.test(text.slice(leaf.start, leaf.end));
      leaves.push(...(isList ? inlineItems(text, leaf) : [leaf]));
    } else {
      index = lineEnd(text, start);
    }
    index++;
  }
  return leaves;
}
