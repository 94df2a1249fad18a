import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseAllDocuments,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { parseYaml } from '../../../util/files/index.ts';
import {
  canonicalJson,
  fieldOf,
  inlineYaml,
  MantletError,
  recordOrEmpty,
  sameName,
  yamlItems,
} from '../../../util/index.ts';
import type { LearnedEntry } from './choose-entries.ts';

// The text is edited in place, since printing a parsed document again would change its layout.

type Edit = { start: number; end?: number; text: string };

const KEYS = ['guard', 'exceptions'];

const startOf = (node: unknown): number => (node as Node).range?.[0] ?? 0;
const endOf = (node: unknown): number => (node as Node).range?.[1] ?? 0;
const isEmpty = (node: unknown): boolean => !isNode(node) || (isScalar(node) && node.value === null);

function pairOf({ items }: YAMLMap, name: string): Pair | undefined {
  return items.find(({ key }) => isScalar(key) && sameName(String(key.value), name));
}

class Insertion {
  constructor(
    private readonly text: string,
    private readonly entries: LearnedEntry[],
  ) {}

  edits(): Edit[] {
    const root = parseAllDocuments(this.text, { uniqueKeys: false })
      .map(({ contents }) => contents)
      .find((contents) => !isEmpty(contents));
    if (!isMap(root)) return [this.linesAfter(this.text.length, this.block(KEYS, 0, 2))];
    return this.editsUnder(root, KEYS, 2);
  }

  /** `keys` lead from `map` to the list, and `step` is how far the file indents. */
  private editsUnder(map: YAMLMap, keys: string[], step: number): Edit[] {
    const [key = '', ...rest] = keys;
    const pair = pairOf(map, key);
    const column = this.columnAt(startOf(map));
    if (!pair)
      return [
        map.flow
          ? this.append(map, `"${key}": ${this.inline(rest)}`)
          : this.linesAfter(this.lastOffsetIn(map), this.block(keys, column, step)),
      ];

    const { value } = pair;
    if (map.flow && isEmpty(value))
      return [{ start: startOf(value), end: endOf(value), text: ` ${this.inline(rest)}` }];
    const isBare =
      !map.flow && (isEmpty(value) || ((isMap(value) || isSeq(value)) && value.items.length === 0));
    if (isBare) {
      const colon = this.text.indexOf(':', endOf(pair.key)) + 1;
      const end = endOf(value) > startOf(value) ? endOf(value) : colon;
      // A comment between the brackets stays.
      const comments = this.text.slice(colon, end).match(/\s#.*/g) ?? [];
      return [
        { start: colon, end, text: comments.join('\n') },
        this.linesAfter(end, this.block(rest, column + step, step)),
      ];
    }
    if (isMap(value) && rest.length > 0)
      return this.editsUnder(value, rest, value.flow ? step : this.columnAt(startOf(value)) - column);
    if (!isSeq(value) || rest.length > 0) return [];
    if (value.flow) return [this.append(value, this.entries.map(inlineYaml).join(', '))];
    return [this.linesAfter(this.lastOffsetIn(value), this.block([], this.columnAt(startOf(value)), step))];
  }

  private block([key, ...rest]: string[], column: number, step: number): string {
    const indent = ' '.repeat(column);
    if (key === undefined) return yamlItems(this.entries, indent);
    return `${indent}${key}:\n${this.block(rest, column + step, step)}`;
  }

  private inline([key, ...rest]: string[]): string {
    return key === undefined
      ? `[${this.entries.map(inlineYaml).join(', ')}]`
      : `{ "${key}": ${this.inline(rest)} }`;
  }

  private append(collection: YAMLMap | YAMLSeq, item: string): Edit {
    if (collection.items.length === 0) return { start: startOf(collection) + 1, text: item };
    return { start: this.lastOffsetOfItems(collection), text: `, ${item}` };
  }

  private lastOffsetOfItems(collection: YAMLMap | YAMLSeq): number {
    if (isSeq(collection)) return this.lastOffsetIn(collection.items.at(-1));
    const { key, value } = collection.items.at(-1) ?? {};
    return this.lastOffsetIn(isNode(value) && endOf(value) > startOf(value) ? value : key);
  }

  /** Where a node's own text ends. The range of a block also has the comments after it. */
  private lastOffsetIn(node: unknown): number {
    if ((isMap(node) || isSeq(node)) && !node.flow) return this.lastOffsetOfItems(node);
    return this.text[endOf(node) - 1] === '\n' ? endOf(node) - 1 : endOf(node);
  }

  private linesAfter(offset: number, lines: string): Edit {
    const lineEnd = this.text.indexOf('\n', offset);
    if (lineEnd >= 0) return { start: lineEnd + 1, text: lines };
    return { start: this.text.length, text: /(?:^|\n)$/.test(this.text) ? lines : `\n${lines}` };
  }

  private columnAt(offset: number): number {
    return offset === 0 ? 0 : offset - this.text.lastIndexOf('\n', offset - 1) - 1;
  }
}

/** A file's settings, with the exceptions apart from the rest. */
function contentOf(name: string, text: string): { exceptions: unknown[]; others: unknown[] } {
  const config = parseYaml(name, text).value;
  const guard = fieldOf(config, 'guard');
  const without = (value: unknown, skipped: string): unknown =>
    Object.entries(recordOrEmpty(value)).filter(([key]) => !sameName(key, skipped));
  return {
    exceptions: [fieldOf(guard, 'exceptions') ?? []].flat(),
    others: [without(config, 'guard'), without(guard, 'exceptions')],
  };
}

/** Adds entries to `guard.exceptions`. Every other character stays, and new lines end as the file's first does. */
export function insertExceptions(name: string, text: string, entries: LearnedEntry[]): string {
  if (entries.length === 0) return text;
  const before = contentOf(name, text);
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const edits = new Insertion(text.replace(/\r(?!\n)/g, '\n'), entries).edits();
  const edited = edits.reduceRight(
    (current, { start, end = start, text: added }) =>
      current.slice(0, start) + added.replaceAll('\n', lineEnd) + current.slice(end),
    text,
  );

  const expected = canonicalJson({ ...before, exceptions: [...before.exceptions, ...entries] });
  let cause: unknown;
  try {
    if (canonicalJson(contentOf(name, edited)) === expected) return edited;
  } catch (error) {
    cause = error;
  }
  throw new MantletError(`${name}: the entries cannot be added without changing what else the file says.`, {
    hint: 'Write guard.exceptions as a plain list, with no alias or merge key, or add the entries by hand.',
    cause,
  });
}
