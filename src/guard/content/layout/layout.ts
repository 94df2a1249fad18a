import { abbreviate, type Span, spanAt, spanIndexAt } from '../../../util/index.ts';
import { type Folded, fold, type Region } from '../../text/index.ts';
import { readJsonLike } from './json.ts';
import type { Leaf } from './leaf.ts';
import { readPlainText } from './plain-text.ts';
import { readYamlLike } from './yaml.ts';

/** A text with its folded form and the positions of its data fields. */
export interface TextLayout {
  text: string;
  folded: Folded;
  /** True when the whole text is JSON, YAML or a Python literal. */
  isStructured: boolean;
  /** Sorted and disjoint. */
  leaves: Leaf[];
}

export function parseLayout(text: string): TextLayout {
  // Replace a byte-order mark with a newline, which keeps the offsets unchanged.
  const source = text.startsWith('\ufeff') ? `\n${text.slice(1)}` : text;
  const structure = readJsonLike(source) ?? readYamlLike(source) ?? [];
  const isStructured = structure.length > 0;
  const leaves = isStructured ? structure : readPlainText(source);
  return { text, folded: fold(text, isStructured), isStructured, leaves };
}

export function regionAt({ text, leaves, isStructured }: TextLayout, offset: number): Region {
  const leaf = isStructured ? spanAt(leaves, offset) : undefined;
  return leaf
    ? { start: leaf.start, end: leaf.end, isScalar: true }
    : { start: 0, end: text.length, isScalar: false };
}

const MAX_RECORD_DISTANCE = 24;

/** The other values of the record that contains `offset`. For a plain-text message, these include its headers. */
export function recordAround({ leaves, isStructured }: TextLayout, offset: number): Leaf[] {
  const own = spanAt(leaves, offset);
  const index = spanIndexAt(leaves, offset);
  const headers = (isStructured ? [] : leaves.slice(0, MAX_RECORD_DISTANCE)).filter(
    ({ kind, key }) => kind === 'field' && /^(?:from|subject)$/i.test(key),
  );
  const near = leaves.slice(Math.max(0, index - MAX_RECORD_DISTANCE), index + MAX_RECORD_DISTANCE);
  return [
    ...near.filter((leaf) => leaf !== own && leaf.record === own?.record && leaf.kind !== 'key'),
    ...headers,
  ];
}

const MAX_EXCERPT_LENGTH = 300;
const ESCAPE = /\\(?:u([\da-f]{4})|([nrt \n])|(["'\\/]))/gi;

/** A span of the text for display: shortened to one line, with string escapes decoded. */
export function excerptOf(
  { text, isStructured }: Pick<TextLayout, 'text' | 'isStructured'>,
  { start, end }: Span,
): string {
  const part = text.slice(start, Math.min(end, start + MAX_EXCERPT_LENGTH * 6));
  const decode = (_escape: string, unit?: string, space?: string, literal = ''): string =>
    unit ? String.fromCharCode(Number.parseInt(unit, 16)) : space ? ' ' : literal;
  return abbreviate(isStructured ? part.replace(ESCAPE, decode) : part, MAX_EXCERPT_LENGTH);
}
