// `modify` of jsonc-parser cannot move a property: removing one deletes the comments around it, and inserting one
// reformats its neighbour. Moving a member out and back with this class changes no character.
import { getNodeValue, type Node } from 'jsonc-parser';
import type { JsoncDocument } from './jsonc.ts';

/** One property as it is written, with the spacing and comments that move with it. A list's item has no name or key. */
export interface MemberText {
  name: string;
  value: unknown;
  /** The text between the previous member and the key. */
  before: string;
  key: string;
  /** The text from the end of the key to the comma. */
  rest: string;
  /** A comment that follows on the same line. */
  after: string;
}

const UP_TO_COMMA = /^(?:\s|\/\/[^\r\n]*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?=,)/;
const SAME_LINE_COMMENT = /^[ \t]*(?:\/\/[^\r\n]*|\/\*(?:[^*\r\n]|\*(?!\/))*\*\/(?=[ \t]*[\r\n]))/;

/** The text of one object or list in a JSONC document, split into members. */
export class ObjectText {
  readonly members: MemberText[] = [];
  /** The text between the last member and the closing brace. */
  readonly tail: string;
  readonly eol: string;
  /** One level of indentation. */
  readonly indent: string;
  /** A line break, followed by the indentation of the line on which the object opens. */
  private readonly lineStart: string;
  private hasTrailingComma = false;

  constructor(private readonly source: { document: JsoncDocument; node: Node }) {
    const { document, node: object } = source;
    const { text } = document;
    this.eol = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    this.indent = /[\r\n]([ \t]+)"/.exec(text)?.[1] ?? '  ';
    const openingLine = text.slice(text.lastIndexOf(this.eol.slice(-1), object.offset) + 1, object.offset);
    this.lineStart = this.eol + /^[ \t]*/.exec(openingLine)?.[0];

    const items = object.children?.map((node) => ({ name: '', node, value: node })) ?? [];
    const properties = this.isList ? items : document.properties(object);
    const close = object.offset + object.length - 1;
    let position = object.offset + 1;
    for (const [index, { name, node, value }] of properties.entries()) {
      const keyEnd = node.offset + (this.isList ? 0 : (node.children?.[0]?.length ?? 0));
      const end = node.offset + node.length;
      const gap = text.slice(end, properties[index + 1]?.node.offset ?? close);
      const toComma = UP_TO_COMMA.exec(gap)?.[0];
      const afterComma = toComma === undefined ? 0 : toComma.length + 1;
      const after = SAME_LINE_COMMENT.exec(gap.slice(afterComma))?.[0] ?? '';
      const [before, key] = [text.slice(position, node.offset), text.slice(node.offset, keyEnd)];
      const rest = text.slice(keyEnd, end) + (toComma ?? '');
      this.members.push({ name, value: getNodeValue(value), before, key, rest, after });
      this.hasTrailingComma = toComma !== undefined;
      position = end + afterComma + after.length;
    }
    this.tail = text.slice(position, close);
  }

  private get isList(): boolean {
    return this.source.node.type === 'array';
  }

  /** Fits text from another object, which may be nested differently or use other line breaks. */
  reindent(text: string, from: ObjectText): string {
    return text.replaceAll(from.lineStart, this.lineStart);
  }

  /** Fits a member of another object into this one, under a new name if one is given. */
  adopt(member: MemberText, from: ObjectText, name = member.name): MemberText {
    const key = name === member.name ? member.key : JSON.stringify(name);
    const [before, rest] = [this.reindent(member.before, from), this.reindent(member.rest, from)];
    return { ...member, name, key, before, rest };
  }

  /** Makes a new member, which is on lines of its own if `neighbour` is. */
  createMember(name: string, value: unknown, neighbour: Pick<MemberText, 'before'>): MemberText {
    const margin = /[\r\n]([ \t]*)[^\r\n]*$/.exec(neighbour.before)?.[1];
    const before = margin === undefined ? '' : this.eol + margin;
    const json = before ? ` ${JSON.stringify(value, null, this.indent)}` : JSON.stringify(value);
    const rest = json.replaceAll('\n', before);
    if (this.isList) return { name, value, before, key: '', rest: rest.trimStart(), after: '' };
    return { name, value, before, key: JSON.stringify(name), rest: `:${rest}`, after: '' };
  }

  /** Returns the text of the whole document, with one more member at the end. */
  withNewMember(name: string, value: unknown): string {
    const last = this.members.at(-1);
    const member = this.createMember(name, value, last ?? { before: this.lineStart + this.indent });
    const tail = last || /[\r\n]/.test(this.tail) ? this.tail : this.tail.trimEnd() + this.lineStart;
    return this.withMembers([...this.members, member], tail);
  }

  /** Returns the text of the whole document, without one member. The comments around it stay. */
  withoutMember(index: number): string {
    const { before = '', after = '' } = this.members[index] ?? {};
    const comments = before.trimEnd() + after;
    const withComments = (text: string): string =>
      comments + (comments && !/^[ \t]*[\r\n]/.test(text) ? this.eol : '') + text;
    const members = this.members.flatMap((member, at) =>
      at === index ? [] : at === index + 1 ? { ...member, before: withComments(member.before) } : member,
    );
    return this.withMembers(members, index === members.length ? withComments(this.tail) : this.tail);
  }

  /** Returns the text of the whole document, with these members in the object. */
  withMembers(members: MemberText[], tail = this.tail): string {
    const pieces = members.map(({ before, key, rest, after }, index) => {
      const comma = this.hasTrailingComma || index < members.length - 1 ? ',' : '';
      // A comment runs to the end of its line, so what follows must start a new one.
      const needsBreak = after !== '' && !/^[ \t]*[\r\n]/.test(members[index + 1]?.before ?? tail);
      return before + key + rest + comma + after + (needsBreak ? this.eol : '');
    });
    const { text } = this.source.document;
    const { offset, length } = this.source.node;
    return text.slice(0, offset + 1) + pieces.join('') + tail + text.slice(offset + length - 1);
  }
}
