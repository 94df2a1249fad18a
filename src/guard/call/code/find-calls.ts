import { wordSet } from '../../../util/index.ts';
import {
  add,
  anyOf,
  type CodeCall,
  type Expression,
  elementOf,
  format,
  joinPath,
  madeFrom,
  stringValue,
  UNKNOWN_TEXT,
  UNKNOWN_VALUE,
} from './expression.ts';
import { evaluateCall, imported, member, named } from './library-values.ts';
import { type CodeLanguage, type CodeNode, isName, isPunctuation, parseCode } from './parse-code.ts';
import { CodeScope, identifiersIn } from './scope.ts';

/** The nodes between one pair of brackets, and how far they have been read. */
interface Cursor {
  nodes: readonly CodeNode[];
  index: number;
}

type Operator = (left: Expression, right: Expression) => Expression;

const KEYWORDS =
  wordSet(`await new async const let var my return yield if else elif while with in of not and assert
  lambda typeof void throw raise`);
const either: Operator = (left, right) => anyOf([left, right]);
const interpolate: Operator = (left, right) => format(left, right.items ?? [right]);
const OPERATORS = new Map<string, Operator>(
  Object.entries({ '+': add, '/': joinPath, '%': interpolate, or: either, '||': either, '??': either }),
);

/** Code can build far more text than it holds, as by doubling a string on each line. */
const MAX_BUILT_TEXT = 10_000_000;

/** The nodes up to one of `ends` or the end of the statement. The cursor moves past that. */
function takeUntil(cursor: Cursor, ...ends: string[]): CodeNode[] {
  const { nodes, index: start } = cursor;
  const isEnd = (node?: CodeNode): boolean =>
    !node || isPunctuation(node, ';') || ends.some((end) => isName(node, end));
  while (!isEnd(nodes[cursor.index])) cursor.index++;
  return nodes.slice(start, cursor.index++);
}

/** Reads code from top to bottom, with one scope and no branches, and records each call with its arguments. */
class CallFinder {
  calls: CodeCall[] = [];
  /** It defines functions or has comprehensions, which use names before they get their values. */
  usesNamesEarly = false;
  builtText = 0;

  readonly #scope = new CodeScope();

  constructor(private readonly language: CodeLanguage) {}

  /** Reads statements, arguments, a list or an object. `subject` is what a callback among them would be given. */
  readGroup(nodes: readonly CodeNode[], kind: CodeNode['kind'], subject = UNKNOWN_VALUE) {
    const cursor = { nodes, index: 0 };
    const items: Expression[][] = [[]];
    const fields = new Map<string, Expression>();
    const keySeparator = kind === '{' ? ':' : kind === '(' && this.language === 'python' ? '=' : '';

    for (let node = nodes[0]; node; node = nodes[cursor.index]) {
      const item = items.at(-1) ?? [];
      const next = nodes[cursor.index + 1];
      const isItemStart = cursor.index === 0 || isPunctuation(nodes[cursor.index - 1], ',');
      if (isPunctuation(node, ',')) items.push([]);
      if (isItemStart && isPunctuation(next, keySeparator)) {
        cursor.index += 2;
        fields.set(node.text, this.#readExpression(cursor));
      } else if (isPunctuation(next, '=>') && this.language === 'javascript') {
        for (const name of identifiersIn(node.nodes ?? [node])) this.#scope.set(name, elementOf(subject));
        cursor.index += 2;
      } else if (node.kind === 'punctuation' || (node.kind === 'name' && KEYWORDS.has(node.text)))
        cursor.index++;
      else if (!this.#readDeclaration(cursor, item.at(-1))) {
        item.push(this.#readAssignment(cursor));
        if (kind === '{' && isItemStart && (!next || isPunctuation(next, ',')))
          fields.set(node.text, item[0] ?? UNKNOWN_VALUE);
      }
    }
    const values = items.flatMap((item) => (item.length > 1 ? madeFrom(item) : item));
    return { items: values, fields };
  }

  #readDeclaration(cursor: Cursor, previous = UNKNOWN_VALUE): boolean {
    const [node, next, after] = cursor.nodes.slice(cursor.index, cursor.index + 3);
    if (node?.kind !== 'name' || !next) return false;
    const isPython = this.language === 'python';
    const startsStatement = (cursor.nodes[cursor.index - 1]?.kind ?? 'punctuation') === 'punctuation';

    if (node.text === 'as' && next.kind === 'name' && isPython) {
      this.#scope.bind(next, previous);
      cursor.index += 2;
    } else if ((node.text === 'def' || node.text === 'function') && after?.kind === '(') {
      this.#scope.define(next.text, after.nodes ?? []);
      this.usesNamesEarly = true;
      cursor.index += 2;
    } else if (isPython ? node.text === 'for' : isName(next, 'of')) {
      this.usesNamesEarly ||= isPython && !startsStatement;
      const targets = takeUntil(cursor, 'in', 'of').slice(isPython ? 1 : 0);
      const element = elementOf(this.#readExpression(cursor));
      const part = targets.length > 1 ? elementOf(element) : element;
      for (const target of targets) this.#scope.bind(target, part);
    } else if (node.text === 'from' && isPython && startsStatement) {
      // `from os import remove as rm, system` binds names as an object pattern does.
      const module = named(identifiersIn(takeUntil(cursor, 'import').slice(1)).join('.'));
      const names = takeUntil(cursor);
      this.#scope.bind({ kind: '{', text: '', nodes: names[0]?.nodes ?? names }, module);
    } else if (node.text === 'import' && !isPython && next.kind !== '(' && !isPunctuation(next, '.')) {
      const targets = takeUntil(cursor, 'from').slice(1);
      for (const target of targets)
        this.#scope.bind(target, imported(cursor.nodes[cursor.index]?.text ?? ''));
    } else return false;
    return true;
  }

  #readAssignment(cursor: Cursor): Expression {
    const start = cursor.index;
    const first = cursor.nodes[start];
    const left = this.#readExpression(cursor);
    const isAppend = isPunctuation(cursor.nodes[cursor.index], '+=');
    if (!first || !(isAppend || isPunctuation(cursor.nodes[cursor.index], '='))) return left;

    const target = cursor.nodes.slice(start, cursor.index++);
    const right = this.#readExpression(cursor);
    const value = isAppend ? this.#build(add, left, right) : right;
    const path = target.map((node) => node.text || '[]').join('');
    if (target.length === 1) this.#scope.bind(first, value);
    else if (!path.includes('[]')) this.#scope.set(path, value);
    const name = target.length === 1 ? first.text : `${first.text}.${target.at(-1)?.text}`;
    this.calls.push({ name: `${name}=`, receiver: UNKNOWN_VALUE, args: [value], options: new Map() });
    return value;
  }

  #readExpression(cursor: Cursor): Expression {
    let value = this.#readTerm(cursor);
    for (let node = cursor.nodes[cursor.index]; node; node = cursor.nodes[cursor.index]) {
      // Python joins adjacent strings.
      const operator = node.kind === 'string' ? add : OPERATORS.get(node.text);
      if (!operator) break;
      if (node.kind !== 'string') cursor.index++;
      value = this.#build(operator, value, this.#readTerm(cursor));
    }
    return value;
  }

  #readAtom(node: CodeNode): Expression {
    if (node.kind === 'string' || node.kind === 'number') return stringValue(node.text);
    if (node.kind === 'name') {
      return (
        this.#scope.get(node.text) ?? named(this.language === 'other' ? `other.${node.text}` : node.text)
      );
    }
    const { items, fields } = this.readGroup(node.nodes ?? [], node.kind);
    if (node.kind === '(' && items.length === 1 && !isPunctuation(node.nodes?.at(-1), ','))
      return anyOf(items);
    return { ...madeFrom([...items, ...fields.values()]), ...(node.kind === '{' ? { fields } : { items }) };
  }

  /** Reads a value with the properties, indexes and calls that follow it. */
  #readTerm(cursor: Cursor): Expression {
    const { nodes } = cursor;
    while (isName(nodes[cursor.index], 'await') || isName(nodes[cursor.index], 'new')) cursor.index++;
    const first = nodes[cursor.index];
    if (!first || first.kind === 'punctuation') return UNKNOWN_VALUE;
    cursor.index++;
    let value = this.#readAtom(first);
    let receiver = UNKNOWN_VALUE;

    for (let node = nodes[cursor.index]; node; node = nodes[cursor.index]) {
      const next = nodes[cursor.index + 1];
      // Perl and Ruby need no parentheses around arguments.
      const isBareCall =
        this.language === 'other' && value.name && (node.kind === 'string' || node.text.startsWith('$'));
      if (isPunctuation(node, '.') && next?.kind === 'name') {
        const assigned = nodes[cursor.index - 1] === first && this.#scope.get(`${first.text}.${next.text}`);
        [receiver, value] = [value, assigned || member(value, next.text)];
        cursor.index += 2;
      } else if (node.kind === '[' || (node.kind === '{' && value.name === 'other.$ENV')) {
        const key = this.readGroup(node.nodes ?? [], '[').items[0]?.texts[0] ?? UNKNOWN_TEXT;
        const isIndex = value.items || /^\d+$/.test(key);
        receiver = value;
        value = isIndex ? (value.items?.[Number(key)] ?? elementOf(value)) : member(value, key);
        cursor.index++;
      } else if (node.kind === '(' || isBareCall) {
        const start = cursor.index++;
        while (isBareCall && isPunctuation(nodes[cursor.index], ',')) cursor.index += 2;
        value = this.#call(value, receiver, node.nodes ?? nodes.slice(start, cursor.index));
      } else break;
    }
    return value;
  }

  #call(callee: Expression, receiver: Expression, nodes: readonly CodeNode[]): Expression {
    const { items: args, fields } = this.readGroup(nodes, '(', receiver);
    const options = new Map([
      ...args.slice(0, 3).flatMap((arg) => [...(arg.fields ?? [])].slice(0, 50)),
      ...fields,
    ]);
    const call = { name: callee.name ?? '', receiver, args, options };
    this.#scope.recordCall(call);
    this.calls.push(call);
    return this.#build(() => evaluateCall(call));
  }

  #build(operator: Operator, left = UNKNOWN_VALUE, right = UNKNOWN_VALUE): Expression {
    const value = this.builtText > MAX_BUILT_TEXT ? UNKNOWN_VALUE : operator(left, right);
    for (const text of value.texts) this.builtText += text.length;
    return value;
  }
}

/**
 * The calls that code makes, with imports, variables and the arguments of its own functions followed. It is
 * undefined for code that is too large to follow.
 */
export function findCalls(language: CodeLanguage, code: string): CodeCall[] | undefined {
  const nodes = parseCode(language, code);
  if (!nodes) return undefined;
  const finder = new CallFinder(language);
  finder.readGroup(nodes, 'punctuation');
  if (finder.usesNamesEarly) {
    finder.calls = [];
    finder.readGroup(nodes, 'punctuation');
  }
  return finder.builtText > MAX_BUILT_TEXT ? undefined : finder.calls;
}
