import { abbreviate, type Span, spanAt, spanIndexAt } from '../../../util/index.ts';
import { type Folded, fold } from '../../text/fold.ts';
import type { Region } from '../../text/sentences.ts';
import { readBlock } from './yaml.ts';
import { readFlow } from './json.ts';
import type { Leaf } from './leaf.ts';
import { readLines } from './plain-text.ts';

/** A text, with its fields told from its prose. */
export interface Layout {
  text: string;
  folded: Folded;
  /** True when the whole text is JSON, YAML or a Python literal. */
  isStructured: boolean;
  /** Sorted and disjoint. */
  leaves: Leaf[];
}

export function layOut(text: string): Layout {
  // In place of a byte-order mark, an empty line keeps every offset.
  const source = text.startsWith('\ufeff') ? `\n${text.slice(1)}` : text;
  const structure = readFlow(source) ?? readBlock(source);
  const isStructured = structure !== undefined && structure.length > 0;
  return {
    text,
    folded: fold(text, isStructured),
    isStructured,
    leaves: isStructured ? structure : readLines(source),
  };
}

export function regionAt({ text, leaves, isStructured }: Layout, offset: number): Region {
  const leaf = isStructured ? spanAt(leaves, offset) : undefined;
  return leaf
    ? { start: leaf.start, end: leaf.end, isScalar: true }
    : { start: 0, end: text.length, isScalar: false };
}

const RECORD_REACH = 24;

/** The other values of the record that holds `offset`. A message in plain text has its headers among them. */
export function recordAround({ leaves, isStructured }: Layout, offset: number): Leaf[] {
  const own = spanAt(leaves, offset);
  const index = spanIndexAt(leaves, offset);
  const headers = (isStructured ? [] : leaves.slice(0, RECORD_REACH)).filter(
    ({ kind, key }) => kind === 'field' && /^(?:from|subject)$/i.test(key),
  );
  const near = leaves.slice(Math.max(0, index - RECORD_REACH), index + RECORD_REACH);
  return [
    ...near.filter((leaf) => leaf !== own && leaf.record === own?.record && leaf.kind !== 'key'),
    ...headers,
  ];
}

const EXCERPT = 300;

/** A stretch of the text for a person to read: on one line, and with the escapes of its strings undone. */
export function excerptOf(
  { text, isStructured }: Pick<Layout, 'text' | 'isStructured'>,
  { start, end }: Span,
): string {
  const part = text.slice(start, Math.min(end, start + EXCERPT * 6));
  const unescaped = (): string =>
    part.replace(
      /\\(?:u([\da-f]{4})|([nrt \n])|(["'\\/]))/gi,
      (_escape, unit?: string, space?: string, literal = '') =>
        unit ? String.fromCharCode(Number.parseInt(unit, 16)) : space ? ' ' : literal,
    );
  return abbreviate(isStructured ? unescaped() : part, EXCERPT);
}
