import { wordSet } from '../../../../util/index.ts';
import { type CodeNode, isName, isPunctuation } from '../parse-code.ts';

/** A node of a script, with its neighbours. Where its part in the syntax is in doubt, the tests here say yes. */
export interface ScriptToken {
  node: CodeNode;
  parent?: ScriptToken;
  previous?: ScriptToken;
  next?: ScriptToken;
  /** What is between its brackets. */
  children: ScriptToken[];
}

/** A value may start after these, so `[` opens a list there, and `/` a regular expression. */
const KEYWORDS = wordSet(
  'await case const default delete do else extends in instanceof let new return throw typeof var void yield',
);
const ASSIGNS = /^(?:=(?!=)|(?:[-+*/%^]|\*\*|&&?|\|\|?|\?\?|<<|>>>?)=|\+\+|--)/;

export const isMark = (token: ScriptToken | undefined, ...marks: string[]): boolean =>
  marks.some((mark) => isPunctuation(token?.node, mark));
export const isWord = (token: ScriptToken | undefined, ...words: string[]): boolean =>
  words.some((word) => isName(token?.node, word));

/** All tokens, in the order in which they are written. */
export function listTokens(
  nodes: readonly CodeNode[],
  parent?: ScriptToken,
  all: ScriptToken[] = [],
): ScriptToken[] {
  let previous: ScriptToken | undefined;
  for (const node of nodes) {
    const token: ScriptToken = { node, parent, previous, children: [] };
    if (previous) previous.next = token;
    parent?.children.push(token);
    all.push(token);
    listTokens(node.nodes ?? [], token, all);
    previous = token;
  }
  return all;
}

/** Unlike `splitAt`, it keeps the gap in `[a, , b]`. */
export function splitTokens(tokens: readonly ScriptToken[], mark: string): ScriptToken[][] {
  const parts: ScriptToken[][] = [[]];
  for (const token of tokens) {
    if (isMark(token, mark)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.at(-1)?.length === 0 ? parts.slice(0, -1) : parts;
}

/** The tokenizer guesses where a line ends a statement, and a comment can mislead it. */
export const following = ({ next }: ScriptToken): ScriptToken | undefined =>
  isMark(next, ';') ? next?.next : next;

export const isProperty = (token: ScriptToken): boolean => isMark(token.previous, '.');

/** `of` is also a valid name for a variable. */
export function isKeyword(token: ScriptToken): boolean {
  if (token.node.kind !== 'name' || isProperty(token)) return false;
  return (
    KEYWORDS.has(token.node.text) || (isWord(token, 'of') && isWord(token.previous?.previous, 'const', 'let'))
  );
}

/** Whether it is the brackets of `a[key]`. */
export function isSubscript({ node, previous }: ScriptToken): boolean {
  if (node.kind !== '[' || !previous) return false;
  return previous.node.kind === 'punctuation' ? isMark(previous, '.', ';') : !isKeyword(previous);
}

function isBeforeAssignment(token: ScriptToken): boolean {
  let marks = '';
  for (let next = following(token); next?.node.kind === 'punctuation' && marks.length < 4; next = next.next)
    marks += next.node.text;
  return ASSIGNS.test(marks) || isWord(following(token), 'of', 'in');
}

function isLastInItem(token: ScriptToken): boolean {
  const next = following(token);
  return !next || isMark(next, ',');
}

/** Whether a property may be assigned, as in `a.b = 1` or `[a.b] = list`. */
export function isAssigned(token: ScriptToken): boolean {
  if (isBeforeAssignment(token)) return true;
  const { parent } = token;
  return parent !== undefined && isLastInItem(token) && !isSubscript(parent) && isAssigned(parent);
}

/** Whether a variable may get a value here: it is declared, assigned, a parameter, or in a pattern that is. */
export function isBound(token: ScriptToken): boolean {
  const { node, previous, parent } = token;
  const next = following(token)?.node.kind;
  const isIncremented = isMark(previous, '+', '-') && previous?.previous?.node.text === previous?.node.text;
  if (isBeforeAssignment(token) || isIncremented || isWord(previous, 'let', 'var')) return true;
  if ((node.kind === '(' && next === '{') || (node.kind === 'name' && token.next?.node.kind === '('))
    return true;
  const isWholeItem = (!previous || isMark(previous, ',', ':', '...')) && isLastInItem(token);
  return parent !== undefined && isWholeItem && !isSubscript(parent) && isBound(parent);
}
