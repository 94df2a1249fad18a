import { isRecord, wordSet } from '../../../../util/index.ts';
import type { Loop } from './loops.ts';
import {
  isAssigned,
  isBound,
  isMark,
  isProperty,
  isSubscript,
  isWord,
  type ScriptToken,
  splitTokens,
} from './tokens.ts';

/** Every value that an expression may have, or undefined if any is only known when the script runs. */
type Values = unknown[] | undefined;

const KEYWORD_VALUES = wordSet('true false null');
/** Ways to change a list or an object other than by assignment. */
const CHANGES = wordSet(
  'push pop shift unshift splice fill copyWithin sort reverse delete call apply bind function',
);
const MAX_VALUES = 200;
const MAX_DEPTH = 50;
/** For all the texts that a script builds, since each constant can double the one before. */
const MAX_CHARACTERS = 4_000_000;

/** Each way to take one value from every list. */
function combinations(lists: Values[]): unknown[][] | undefined {
  let rows: unknown[][] = [[]];
  for (const values of lists) {
    if (!values || rows.length * values.length > MAX_VALUES) return undefined;
    if (values.length === 1) for (const row of rows) row.push(values[0]);
    else rows = rows.flatMap((row) => values.map((value) => [...row, value]));
  }
  return rows;
}

function mapValues(values: Values, convert: (value: unknown) => Values): Values {
  if (!values || values.length > MAX_VALUES) return undefined;
  const all = values.flatMap((value) => convert(value) ?? [undefined]);
  return all.length <= MAX_VALUES && !all.includes(undefined) ? all : undefined;
}

const itemsOf = (list: unknown): Values => (Array.isArray(list) ? list : undefined);
const fieldOf = (value: unknown, key: string): Values =>
  (isRecord(value) || Array.isArray(value)) && Object.hasOwn(value, key)
    ? [(value as Record<string, unknown>)[key]]
    : undefined;

/** The tokens after `const name =`, if the statement certainly ends there. */
function initializerOf({ previous, next }: ScriptToken): ScriptToken[] | undefined {
  if (!isWord(previous, 'const') || !isMark(next, '=')) return undefined;
  const tokens: ScriptToken[] = [];
  let token = next?.next;
  for (; token && !isMark(token, ';'); token = token.next) tokens.push(token);
  const after = token?.next;
  const isOver = !after || (['name', '{'].includes(after.node.kind) && !isWord(after, 'in', 'instanceof'));
  return isOver ? tokens : undefined;
}

/** Works out the arguments of a plain script's calls from its literals, its constants and its loops over them. */
export class ScriptValues {
  /** Scopes are ignored: a name may have the value of any of its bindings. */
  private readonly bindings = new Map<string, ScriptToken[]>();
  private readonly listOfItem: Map<ScriptToken | undefined, ScriptToken[] | undefined>;
  private readonly known = new Map<string, Values>();
  private readonly changesObjects: boolean;
  private depth = 0;
  private characters = 0;

  constructor(tokens: ScriptToken[], loops: Loop[]) {
    for (const token of tokens) {
      if (token.node.kind !== 'name' || isProperty(token) || !isBound(token)) continue;
      const { text } = token.node;
      if (!this.bindings.get(text)?.push(token)) this.bindings.set(text, [token]);
    }
    this.listOfItem = new Map(loops.map(({ item, list }) => [item, list]));
    this.changesObjects = tokens.some((token) => this.mayChangeObject(token));
  }

  /** A field for which `isIgnored` is true is left out if its value is unknown. */
  of(tokens: ScriptToken[], isIgnored?: (key: string) => boolean): Values {
    if (this.depth >= MAX_DEPTH) return undefined;
    this.depth++;
    const terms = splitTokens(tokens, '+');
    const values =
      terms.length > 1
        ? mapValues(combinations(terms.map((term) => this.of(term))), (parts) => this.join(parts, '', true))
        : this.ofChain(tokens, isIgnored);
    this.depth--;
    return values;
  }

  private mayChangeObject(token: ScriptToken): boolean {
    if ((isProperty(token) || isSubscript(token)) && isAssigned(token)) return true;
    if (!CHANGES.has(token.node.text)) return false;
    // Results are often collected in a list that starts empty. No call can take a value from that one.
    const list = token.previous?.previous;
    const isCollected = isWord(token, 'push') && isProperty(token) && token.next?.node.kind === '(';
    return !(isCollected && list && !isProperty(list) && this.startsEmpty(list.node.text));
  }

  private startsEmpty(name: string): boolean {
    const isEmptyList = ([list, ...more]: ScriptToken[] = []): boolean =>
      list?.node.kind === '[' && list.children.length + more.length === 0;
    return this.bindings.get(name)?.every((token) => isEmptyList(initializerOf(token))) ?? false;
  }

  /** A value, followed by any `.field`, `[index]` or `.join(text)`. */
  private ofChain([first, ...rest]: ScriptToken[], isIgnored?: (key: string) => boolean): Values {
    let values = first && this.ofToken(first, rest.length === 0 ? isIgnored : undefined);
    for (let index = 0; values && index < rest.length; index++) {
      const [token, name, args] = rest.slice(index, index + 3);
      if (token?.node.kind === '[') {
        const [key] = token.children;
        if (token.children.length !== 1 || !key) return undefined;
        values = mapValues(
          values,
          key.node.kind === 'name' ? itemsOf : (value) => fieldOf(value, key.node.text),
        );
      } else if (!isMark(token, '.') || name?.node.kind !== 'name') return undefined;
      else if (isWord(name, 'join') && args?.node.kind === '(') {
        const pairs = combinations([values, this.of(args.children)]);
        values = mapValues(pairs, (pair) => this.join(...(pair as [unknown, unknown])));
        index += 2;
      } else {
        values = mapValues(values, (value) => fieldOf(value, name.node.text));
        index++;
      }
    }
    return values;
  }

  private ofToken({ node, children }: ScriptToken, isIgnored?: (key: string) => boolean): Values {
    const { kind, text } = node;
    if (kind === 'string') return [text];
    if (kind === 'number') return [Number(text.replaceAll('_', ''))];
    if (kind === 'name') return KEYWORD_VALUES.has(text) ? [JSON.parse(text)] : this.ofName(text);
    if (kind === '(') return this.of(children);
    const items = splitTokens(children, ',');
    if (kind === '[') return combinations(items.map((item) => this.of(item)));
    if (kind !== '{') return undefined;

    const fields = items.flatMap(([key, colon, ...value]) => {
      const isNamed = key?.node.kind === 'name' || key?.node.kind === 'string';
      if (!isNamed || (colon && !isMark(colon, ':'))) return [undefined];
      const values = this.of(colon ? value : [key]);
      if (!values && isIgnored?.(key.node.text)) return [];
      return [values?.map((one) => [key.node.text, one])];
    });
    return combinations(fields)?.map((entries) => Object.fromEntries(entries as [string, unknown][]));
  }

  private ofName(name: string): Values {
    if (this.known.has(name)) return this.known.get(name);
    // A name that is defined by itself stays unknown.
    this.known.set(name, undefined);
    const bindings = this.bindings.get(name);
    const values = mapValues(bindings, (token) => this.boundAt(token as ScriptToken));
    // Nothing can change a text. But outside its block, a name may mean one of the script's global objects.
    const isFixed =
      values?.every((value) => typeof value !== 'object') && bindings?.every(({ parent }) => !parent);
    if ((isFixed || !this.changesObjects) && !this.startsEmpty(name)) this.known.set(name, values);
    return this.known.get(name);
  }

  /** The values that a constant, a loop's item or a part of the item's pattern is given. */
  private boundAt(token: ScriptToken): Values {
    const expression = this.listOfItem.get(token) ?? initializerOf(token);
    if (expression)
      return this.listOfItem.has(token) ? mapValues(this.of(expression), itemsOf) : this.of(expression);
    const { parent } = token;
    if (!parent || !this.listOfItem.has(parent)) return undefined;
    const position = splitTokens(parent.children, ',').findIndex(
      (item) => item.length === 1 && item[0] === token,
    );
    const key = parent.node.kind === '[' ? String(position) : token.node.text;
    return position < 0 ? undefined : mapValues(this.boundAt(parent), (item) => fieldOf(item, key));
  }

  /** `+` joins numbers too, but only once it has a text. */
  private join(parts: unknown, glue: unknown, isSum = false): Values {
    if (!Array.isArray(parts) || typeof glue !== 'string' || (isSum && typeof parts[0] !== 'string'))
      return undefined;
    if (!parts.every((part) => typeof part === 'string' || typeof part === 'number')) return undefined;
    for (const part of parts) this.characters += String(part).length + glue.length;
    return this.characters > MAX_CHARACTERS ? undefined : [parts.join(glue)];
  }
}
