import { closingQuote, type Leaf } from './leaf.ts';

const UNQUOTED_SCALAR = /<[\w.]{1,80}: [^<>]{1,80}>|[\w.+-]+/y;

/**
 * Reads JSON, JSON Lines and Python literals. A library parser would give values but not their offsets.
 * Returns undefined if two scalars are adjacent, which happens when injected text breaks out of its quotes.
 */
export function readJsonLike(text: string): Leaf[] | undefined {
  if (!/^\s{0,200}(?:[[{("]|\w{1,60}\(\w{1,60}=)/.test(text)) return undefined;
  const leaves: Leaf[] = [];
  const parents: { key: string; record: number }[] = [];
  let key = '';
  let record = 0;
  let records = 0;
  let previous: 'opening' | 'scalar' | 'closing' = 'opening';

  for (let index = 0; index < text.length; index++) {
    if (text.charCodeAt(index) <= 32) continue;
    const character = text.charAt(index);
    if (character === '{' || character === '[' || character === '(') {
      parents.push({ key, record });
      if (character !== '[') record = ++records;
      previous = 'opening';
    } else if (character === '}' || character === ']' || character === ')') {
      const parent = parents.pop();
      if (!parent) return undefined;
      ({ key, record } = parent);
      previous = 'closing';
    } else if (character === ',') {
      previous = 'opening';
    } else if (character === ':' || character === '=') {
      const name = leaves.at(-1);
      if (previous !== 'scalar' || !name) return undefined;
      name.kind = 'key';
      name.key = parents.at(-1)?.key ?? '';
      key = text.slice(name.start, name.end);
      previous = 'opening';
    } else if (previous !== 'opening') {
      return undefined;
    } else if (character === '"' || character === "'") {
      const end = closingQuote(text, index, 'backslash');
      if (end < 0) return undefined;
      leaves.push({ start: index + 1, end, key, record, kind: 'field' });
      index = end;
      previous = 'scalar';
    } else {
      UNQUOTED_SCALAR.lastIndex = index;
      if (!UNQUOTED_SCALAR.test(text)) return undefined;
      leaves.push({ start: index, end: UNQUOTED_SCALAR.lastIndex, key, record, kind: 'field' });
      index = UNQUOTED_SCALAR.lastIndex - 1;
      previous = 'scalar';
    }
  }
  return parents.length === 0 ? leaves : undefined;
}
