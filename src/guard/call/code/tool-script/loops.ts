import { isMark, isProperty, isSubscript, isWord, type ScriptToken, splitTokens } from './tokens.ts';

/** The variables of `for (const item of list)`, or of `list.map((item, index) => …)`. */
export interface Loop {
  /** A name, or a pattern such as `[label, cmd]`. */
  item?: ScriptToken;
  index?: ScriptToken;
  /** Undefined if the list is a longer expression. */
  list?: ScriptToken[];
}

const onlyToken = (tokens: ScriptToken[] | undefined): ScriptToken | undefined =>
  tokens?.length === 1 ? tokens[0] : undefined;

function forLoop({ children: [keyword, item, of, ...list] }: ScriptToken): Loop | undefined {
  if (!isWord(keyword, 'const', 'let') || !item || !isWord(of, 'of')) return undefined;
  const [dot, method, args] = list.slice(-3);
  const hasIndex =
    isMark(dot, '.') && isWord(method, 'entries') && args?.node.kind === '(' && list.length === 4;
  if (!hasIndex || args.children.length > 0 || item.node.kind !== '[') return { item, list };
  const [index, inner] = splitTokens(item.children, ',').map(onlyToken);
  return { item: inner, index, list: list.slice(0, 1) };
}

function callbackLoop({ previous: method, children }: ScriptToken): Loop | undefined {
  const [head, arrow] = isWord(children[0], 'async') ? children.slice(1) : children;
  const list = method?.previous?.previous;
  if (!method || !isProperty(method) || !list || !head || !isMark(arrow, '=>')) return undefined;
  const [item, index] = head.node.kind === '(' ? splitTokens(head.children, ',').map(onlyToken) : [head];
  const isWhole = !isProperty(list) && !isSubscript(list) && list.node.kind !== '(';
  return { item, index, list: isWhole ? [list] : undefined };
}

export function findLoops(tokens: ScriptToken[]): Loop[] {
  return tokens.flatMap((token) => {
    if (token.node.kind !== '(') return [];
    if (isWord(token.previous, 'for')) return forLoop(token) ?? [];
    return (isWord(token.previous, 'map', 'flatMap', 'forEach') && callbackLoop(token)) || [];
  });
}
