import { wordSet } from '../../../util/index.ts';
import type { ToolCall } from '../parse-call.ts';
import { type CodeNode, isName, isPunctuation, parseCode, splitAt } from './parse-code.ts';

/** Ways to reach `tools` without naming it. */
const INDIRECT = wordSet('eval Function constructor globalThis global self this with import require');
const KEYWORD_VALUES = wordSet('true false null');
const MAX_TEXT_LENGTH = 1_000_000;

/** The value of a literal, or undefined if any part of it is only known when it runs. */
function literalOf(nodes: readonly CodeNode[], lookUp: (name: CodeNode) => unknown): unknown {
  const all = (parts: CodeNode[][]): unknown[] | undefined => {
    const values = parts.map((part) => literalOf(part, lookUp));
    return values.includes(undefined) ? undefined : values;
  };
  const join = (values: unknown[] | undefined, glue: unknown): string | undefined => {
    if (typeof glue !== 'string' || !values?.every((value) => typeof value === 'string')) return undefined;
    const length = values.reduce((sum, value) => sum + value.length + glue.length, 0);
    return length > MAX_TEXT_LENGTH ? undefined : values.join(glue);
  };
  if (nodes.some((node) => isPunctuation(node, '+'))) return join(all(splitAt(nodes, '+')), '');

  const [node, dot, method, glue] = nodes;
  const inside = node?.nodes ?? [];
  const callsJoin = isPunctuation(dot, '.') && isName(method, 'join') && glue?.kind === '(';
  if (nodes.length === 4 && node?.kind === '[' && callsJoin)
    return join(all(splitAt(inside, ',')), literalOf([glue], lookUp));
  if (!node || nodes.length > 1) return undefined;
  if (node.kind === 'string') return node.text;
  if (node.kind === 'number') return Number(node.text.replaceAll('_', ''));
  if (node.kind === 'name') return KEYWORD_VALUES.has(node.text) ? JSON.parse(node.text) : lookUp(node);
  if (node.kind === '(') return literalOf(inside, lookUp);
  if (node.kind === '[') return all(splitAt(inside, ','));
  if (node.kind !== '{') return undefined;

  const fields = splitAt(inside, ',');
  const values = all(fields.map((field) => (isPunctuation(field[1], ':') ? field.slice(2) : field)));
  if (!values || fields.some(([key]) => key?.nodes || key?.text === '__proto__')) return undefined;
  return Object.fromEntries(fields.map(([key], index) => [key?.text, values[index]]));
}

/** It may be a division, or a regular expression that the tokenizer took for something else, or the reverse. */
function isAmbiguous({ kind, text }: CodeNode): boolean {
  return kind === 'regex'
    ? /tools|['"`]/.test(text)
    : kind === 'punctuation' && (text === '/' || text === '\\');
}

/**
 * The calls in a script such as `text((await tools.exec_command({cmd: "ls"})).output)`. It is undefined unless every
 * use of `tools` is a call with a literal argument.
 */
export function readToolScript(code: string): ToolCall[] | undefined {
  const calls: ToolCall[] = [];
  const constants = new Map<string, unknown>();
  const used = new Set<string>();
  /** Names that also appear outside literals, where they could be declared again or changed. */
  const mentioned = new Set<string>();
  const lookUp = ({ text }: CodeNode): unknown => {
    used.add(text);
    return constants.get(text);
  };

  function read(nodes: readonly CodeNode[]): boolean {
    for (let index = 0; index < nodes.length; index++) {
      const [node, second, third, fourth] = nodes.slice(index, index + 4);
      if (!node || isAmbiguous(node) || (node.nodes && !read(node.nodes))) return false;
      if (node.kind === 'string' && node.text === 'constructor') return false;
      if (node.kind !== 'name') continue;
      if (INDIRECT.has(node.text)) return false;

      if (node.text === 'tools') {
        if (!isPunctuation(second, '.') || third?.kind !== 'name' || fourth?.kind !== '(') return false;
        const [argument, ...more] = splitAt(fourth.nodes ?? [], ',');
        const args = argument ? literalOf(argument, lookUp) : {};
        if (args === undefined || more.length > 0) return false;
        calls.push({ tool: third.text, args });
        index += 3;
      } else if (
        node.text === 'const' &&
        second?.kind === 'name' &&
        isPunctuation(third, '=') &&
        !constants.has(second.text)
      ) {
        let end = index + 3;
        while (end < nodes.length && !isPunctuation(nodes[end], ';') && !isName(nodes[end], 'const')) end++;
        const value = literalOf(nodes.slice(index + 3, end), lookUp);
        if (typeof value !== 'string') continue;
        constants.set(second.text, value);
        index = end - 1;
      } else if (!isPunctuation(nodes[index - 1], '.')) mentioned.add(node.text);
    }
    return true;
  }

  const nodes = parseCode('javascript', code);
  if (!nodes || !read(nodes)) return undefined;
  return [...used].some((name) => constants.has(name) && mentioned.has(name)) ? undefined : calls;
}
