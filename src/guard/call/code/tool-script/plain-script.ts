import { wordSet } from '../../../../util/index.ts';
import type { Loop } from './loops.ts';
import {
  following,
  isBound,
  isKeyword,
  isMark,
  isProperty,
  isSubscript,
  isWord,
  type ScriptToken,
} from './tokens.ts';

// From any function, the property `constructor` leads to one that runs text as code, and through a prototype a script
// can change what a literal means. A plain script has no way to either, so its calls are the ones that it shows.

const HIDDEN_PROPERTY = /^(?:constructor|prototype|prepareStackTrace|__(?:proto|\w+etter)__)$/;
const HIDDEN_GLOBALS = wordSet('eval Function globalThis global self require Reflect Proxy Symbol');
const HIDDEN_SYNTAX = wordSet('this with import class super');
/** With these, a script can make an object whose `map` passes its callback any text as the index. */
const IMITATES_LIST = wordSet('Map Set fromEntries');
const LIST_METHODS = wordSet('map flatMap forEach entries');
/** No global has such a name, so the script's own bindings are all that there are. */
const INDEX_NAME = /^(?:[a-z]|idx|index)$/;

/** Whether the tokenizer may have misread it, as by taking a division for a regular expression. */
function isAmbiguous(token: ScriptToken): boolean {
  const { node, previous } = token;
  // The tokenizer takes `1..name` for one number.
  if (node.kind === 'number') return Number.isNaN(Number(node.text.replaceAll('_', '')));
  if (node.kind === 'regex') return isMark(previous, '+', '-', ';') || (!!previous && isProperty(previous));
  if (!isMark(token, '/')) return isMark(token, '\\', '#');
  const followsName = previous?.node.kind === 'name' && !isKeyword(previous) && !isWord(previous, 'of');
  return !(followsName || previous?.node.kind === 'number') || isMark(previous?.previous?.previous, '-');
}

function reachesInternals(token: ScriptToken, usesRawStrings: boolean): boolean {
  const { node, next } = token;
  if (node.kind !== 'name' && node.kind !== 'string') return false;
  if (HIDDEN_PROPERTY.test(node.text)) return true;
  if (node.kind === 'string') return false;
  if (node.text === 'Object')
    return !isMark(next, '.') || !isWord(next?.next, 'keys', 'values', 'entries', 'fromEntries');
  // The tokenizer has already evaluated String.raw, which must therefore be the real one.
  if (node.text === 'String') return usesRawStrings && next?.node.kind !== '(';
  return HIDDEN_GLOBALS.has(node.text) || HIDDEN_SYNTAX.has(node.text);
}

/** `a[key]`, `{ [key]: value }` or `{ [key]() {} }`. */
function isComputedKey(token: ScriptToken): boolean {
  if (token.node.kind !== '[') return false;
  const { previous } = token;
  const next = following(token);
  return (
    isSubscript(token) ||
    next?.node.kind === '(' ||
    (isMark(next, ':') && (!previous || isMark(previous, ',')))
  );
}

function imitatesList(token: ScriptToken): boolean {
  const { node, next } = token;
  const isMethodCall = isProperty(token) && next?.node.kind === '(';
  // The second argument of JSON.parse can put a function under any key.
  if (node.text === 'parse') return !isMethodCall || next.children.some((inner) => isMark(inner, ',', '...'));
  return IMITATES_LIST.has(node.text) || (LIST_METHODS.has(node.text) && !isMethodCall);
}

/** `i++`, or the `i` that is declared in `for (let i = 0; …)`. */
function isCounter({ previous, next, parent }: ScriptToken): boolean {
  if (isMark(next, '+', '-')) return next?.next?.node.text === next?.node.text;
  const value = next?.next;
  return (
    isWord(parent?.previous, 'for') &&
    isWord(previous, 'let') &&
    isMark(next, '=') &&
    value?.node.kind === 'number' &&
    isMark(value.next, ';')
  );
}

/** The short names that may hold something other than a number. */
function nonNumericNames(tokens: ScriptToken[], loops: Loop[]): Set<string> {
  const indexes = new Set(tokens.some(imitatesList) ? [] : loops.map(({ index }) => index));
  const others = tokens.filter(
    (token) =>
      token.node.kind === 'name' &&
      INDEX_NAME.test(token.node.text) &&
      !isProperty(token) &&
      isBound(token) &&
      !indexes.has(token) &&
      !isCounter(token),
  );
  return new Set(others.map(({ node }) => node.text));
}

export function isPlainScript(tokens: ScriptToken[], loops: Loop[], usesRawStrings: boolean): boolean {
  if (tokens.some((token) => isAmbiguous(token) || reachesInternals(token, usesRawStrings))) return false;
  const nonNumeric = nonNumericNames(tokens, loops);
  const isNumeric = (token: ScriptToken): boolean => {
    const { kind, text } = token.node;
    if (kind === 'name') return INDEX_NAME.test(text) && !nonNumeric.has(text);
    return kind === 'number' || isMark(token, '+', '-');
  };
  // A subtraction gives a number, whatever it starts from.
  const isFixedKey = ({ children: key }: ScriptToken): boolean =>
    key.every(isNumeric) ||
    (key.length === 1 && key[0]?.node.kind === 'string') ||
    key.map(({ node }) => (node.kind === 'punctuation' ? node.text : node.kind)).join(' ') ===
      'name . name - number';
  return tokens.filter(isComputedKey).every(isFixedKey);
}
