import type { Node } from 'jsonc-parser';
import { propertiesOf } from './jsonc.ts';

/** One property as it is written, with the spacing and comments that go where it goes. */
export interface Member {
  name: string;
  /** From the end of the member before it. */
  before: string;
  key: string;
  /** From the end of the key to the comma. */
  rest: string;
  /** A comment after it on the same line. */
  after: string;
}

/** An object's text in pieces. Unlike a reformatting edit, moving them out and back changes no character. */
export interface Members {
  list: Member[];
  hasTrailingComma: boolean;
  /** From the last member to the closing brace. */
  tail: string;
}

export interface Layout {
  eol: string;
  /** One level of indentation. */
  unit: string;
  /** The indentation of the line on which the object opens. */
  margin: string;
}

const UP_TO_COMMA = /^(?:\s|\/\/[^\r\n]*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?=,)/;
const SAME_LINE_COMMENT = /^[ \t]*(?:\/\/[^\r\n]*|\/\*(?:[^*\r\n]|\*(?!\/))*\*\/(?=[ \t]*[\r\n]))/;

export function splitMembers(text: string, object: Node): Members {
  const properties = propertiesOf(object);
  const close = object.offset + object.length - 1;
  let position = object.offset + 1;
  let hasTrailingComma = false;
  const list = properties.map(({ name, node }, index): Member => {
    const before = text.slice(position, node.offset);
    const keyEnd = node.offset + (node.children?.[0]?.length ?? 0);
    const end = node.offset + node.length;
    const gap = text.slice(end, properties[index + 1]?.node.offset ?? close);
    const toComma = UP_TO_COMMA.exec(gap)?.[0];
    const afterComma = toComma === undefined ? 0 : toComma.length + 1;
    const after = SAME_LINE_COMMENT.exec(gap.slice(afterComma))?.[0] ?? '';
    hasTrailingComma = toComma !== undefined;
    position = end + afterComma + after.length;
    const rest = text.slice(keyEnd, end) + (toComma ?? '');
    return { name, before, key: text.slice(node.offset, keyEnd), rest, after };
  });
  return { list, hasTrailingComma, tail: text.slice(position, close) };
}

export function joinMembers({ list, hasTrailingComma, tail }: Members, { eol }: Layout): string {
  const pieces = list.map(({ before, key, rest, after }, index) => {
    const comma = hasTrailingComma || index < list.length - 1 ? ',' : '';
    // A comment runs to the end of its line, so what follows must start a new one.
    const isOpen = after !== '' && !/^[ \t]*[\r\n]/.test(list[index + 1]?.before ?? tail);
    return before + key + rest + comma + after + (isOpen ? eol : '');
  });
  return `{${pieces.join('')}${tail}}`;
}

export function replaceNode(text: string, { offset, length }: Node, replacement: string): string {
  return text.slice(0, offset) + replacement + text.slice(offset + length);
}

export function layoutOf(text: string, object: Node): Layout {
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lineStart = text.lastIndexOf(eol.slice(-1), object.offset) + 1;
  return {
    eol,
    unit: /[\r\n]([ \t]+)"/.exec(text)?.[1] ?? '  ',
    margin: /^[ \t]*/.exec(text.slice(lineStart, object.offset))?.[0] ?? '',
  };
}

/** Fits text from one object into another, which may lie deeper or end its lines differently. */
export function shiftText(text: string, from: Layout, to: Layout): string {
  return text.replaceAll(from.eol + from.margin, to.eol + to.margin);
}

export function shift(member: Member, from: Layout, to: Layout): Member {
  return { ...member, before: shiftText(member.before, from, to), rest: shiftText(member.rest, from, to) };
}

export function renamed(member: Member, name: string): Member {
  return name === member.name ? member : { ...member, name, key: JSON.stringify(name) };
}

/** A new member, on lines of its own if its neighbour is. */
export function newMember(name: string, value: unknown, neighbour: Member, { eol, unit }: Layout): Member {
  const indent = /[\r\n]([ \t]*)[^\r\n]*$/.exec(neighbour.before)?.[1];
  const key = JSON.stringify(name);
  if (indent === undefined) return { name, before: '', key, rest: `:${JSON.stringify(value)}`, after: '' };
  const rest = `: ${JSON.stringify(value, null, unit).replaceAll('\n', eol + indent)}`;
  return { name, before: eol + indent, key, rest, after: '' };
}
