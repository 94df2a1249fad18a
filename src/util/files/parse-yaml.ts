import { createRequire } from 'node:module';
import type { CST, LineCounter, Node, YAMLMap, Document as YamlDocument } from 'yaml';
import { exceededLimit, MantletError, messageOf, type Path, sameName } from '../index.ts';
import { repeatDoubt } from './json-positions.ts';
import { ALIAS_LIMITS, DEPTH_LIMITS, MORE_MEMORY, tooDeep, VALUE_LIMITS } from './limits.ts';
import { pastedCause } from './syntax-errors.ts';
import { warn } from './warn.ts';

export interface Document {
  value: unknown;
  /** `file:line` of the value at a path. */
  locate(path: Path): string;
  /** `value`, with each number that would not print as it is written (0042, 19.90, a card number) as text. */
  verbatim(): unknown;
}

type PlaceAt = (offset?: number) => string;

// Loaded late, and not at all for JSON that is in order.
let library: typeof import('yaml') | undefined;
const yaml = (): typeof import('yaml') => (library ??= createRequire(import.meta.url)('yaml'));

/** The parser also keeps the document and the scalar in hand on its stack. */
const DEEPEST_STACK = DEPTH_LIMITS.document + 2;
/** What a value is taken to weigh, beside its text. */
const BYTES_A_VALUE = 20;

/** Stops at a stray token, and where the text gets too deep, before the composer can recurse into it. */
function* tokensOf(text: string, lines: LineCounter, placeAt: PlaceAt): Generator<CST.Token> {
  const { CST, Lexer, Parser } = yaml();
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // The mark before a scalar is not kept.
    if (lexeme !== CST.SCALAR && ++count > VALUE_LIMITS.yamlTokens)
      throw new MantletError(`${placeAt(parser.offset)}: too many values for the memory that Node may use.`, {
        hint: MORE_MEMORY,
      });
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > DEEPEST_STACK)
      throw new MantletError(`${placeAt(parser.offset)}: ${tooDeep(DEPTH_LIMITS.document)}.`);
  }
  yield* parser.end();
}

/** Keeps the digits of keys, and refuses repeated ones. The library's own check takes quadratic time. */
function checkKeys({ items }: YAMLMap, placeAt: PlaceAt): void {
  const seen = new Map<string, unknown>();
  for (const { key } of items) {
    if (!yaml().isScalar(key) || typeof key.value === 'symbol') continue;
    // A key is text, so 0042 must not become "42".
    if (typeof key.value === 'number' && key.source !== String(key.value)) key.value = key.source;
    const name = String(key.value);
    if (seen.get(name) === key.value) {
      throw new MantletError(
        `${placeAt(key.range?.[0])}: Map keys must be unique, and "${name}" is there twice.`,
        {
          hint: 'Merge the two, or remove one.',
        },
      );
    }
    // As 1 and "1" do.
    if (seen.has(name)) warn(placeAt(key.range?.[0]), repeatDoubt(name));
    seen.set(name, key.value);
  }
}

/** Weighs the aliases without writing them out. The library's limit of 100 uses would refuse an honest suite. */
function checkNodes(root: unknown, placeAt: PlaceAt): void {
  const { isAlias, isCollection, isMap, isNode, isPair, isScalar } = yaml();
  const weights = new Map<string, { bytes: number; values: number }>();
  let aliases = 0;
  let total = 0;
  let count = 0;
  const refuse = (node: Node, problem: string): never => {
    throw new MantletError(`${placeAt(node.range?.[0])}: ${problem}.`, {
      hint: 'Check its anchors (&) and aliases (*).',
    });
  };
  function visit(node: unknown): void {
    if (isPair(node)) for (const part of [node.key, node.value]) visit(part);
    if (!isNode(node)) return;
    if (isAlias(node)) {
      const { bytes, values } =
        weights.get(node.source) ??
        refuse(
          node,
          `*${node.source} names no anchor above it. Put quotes around a value that starts with *`,
        );
      if (bytes === Number.POSITIVE_INFINITY) refuse(node, `*${node.source} is inside its own anchor`);
      if (++aliases > ALIAS_LIMITS.count) refuse(node, `more than ${ALIAS_LIMITS.count} aliases`);
      total += bytes;
      if (total > ALIAS_LIMITS.megabytes * 1e6)
        refuse(node, `its aliases make it larger than ${ALIAS_LIMITS.megabytes} MB`);
      count += values;
      if (count > VALUE_LIMITS.cases)
        refuse(node, `its aliases make it more than ${VALUE_LIMITS.cases.toLocaleString('en')} values`);
      return;
    }
    const before = { total, count: count++ };
    const weight = { bytes: Number.POSITIVE_INFINITY, values: 0 };
    if (node.anchor) weights.set(node.anchor, weight);
    total += BYTES_A_VALUE + (isScalar(node) && typeof node.value === 'string' ? node.value.length : 0);
    if (isMap(node)) checkKeys(node, placeAt);
    if (isCollection(node)) for (const item of node.items) visit(item);
    weight.bytes = total - before.total;
    weight.values = count - before.count;
  }
  visit(root);
}

/** Where the document has `path`, or else as much of it as there is. */
function offsetOf({ contents }: YamlDocument, path: Path): number | undefined {
  const { isMap, isNode, isScalar, isSeq } = yaml();
  let node: unknown = contents;
  let offset = contents?.range?.[0];
  for (const step of path) {
    const keyed = (test: (key: string) => boolean) =>
      isMap(node) ? node.items.find(({ key }) => isScalar(key) && test(String(key.value))) : undefined;
    const pair = keyed((key) => key === step) ?? keyed((key) => sameName(key, step));
    const start = pair ? pair.key : isSeq(node) ? node.items[Number(step)] : undefined;
    if (!isNode(start)) break;
    offset = start.range?.[0];
    node = pair ? pair.value : start;
  }
  return offset;
}

/** Changes the document. A key stays, so that a path leads to the same place as before. */
function withDigits(document: YamlDocument): unknown {
  yaml().visit(document, {
    Scalar(role, node) {
      if (role !== 'key' && typeof node.value === 'number' && node.source !== String(node.value))
        node.value = node.source;
    },
  });
  return document.toJS({ maxAliasCount: -1 });
}

/** The composer makes an error for each mistake, and their stack traces would fill the heap. */
function withoutStackTraces<Result>(work: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function parseYaml(name: string, written: string): Document {
  const { Composer, isScalar, LineCounter } = yaml();
  const text = written.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  const placeAt: PlaceAt = (offset = 0) => `${name}:${Math.max(1, lines.linePos(offset).line)}`;
  const hint = /\.json$/i.test(name)
    ? 'Look for a missing comma, quote or bracket.'
    : 'Indent with spaces, and put quotes around a value that starts with * or @.';

  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'error' });
  let found: YamlDocument | undefined;
  const tokens = tokensOf(text, lines, placeAt);
  for (const each of withoutStackTraces(() => [...composer.compose(tokens, true, text.length)])) {
    const [error] = each.errors;
    if (error)
      throw new MantletError(
        `${placeAt(error.pos[0])}: ${error.message}${pastedCause(text, error.pos[0])}.`,
        { hint, cause: error },
      );
    // A closing `---` starts a document with nothing in it.
    if (each.contents === null || (isScalar(each.contents) && each.contents.value === null)) continue;
    if (found) {
      throw new MantletError(`${placeAt(each.range[0])}: a second YAML document starts here.`, {
        hint: 'Remove the --- line, or give each document a file.',
      });
    }
    found = each;
  }
  const document = found;
  if (!document) return { value: {}, locate: () => placeAt(), verbatim: () => ({}) };

  checkNodes(document.contents, placeAt);
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: -1 });
  } catch (cause) {
    throw new MantletError(`${name}: ${messageOf(cause)}.`, { hint, cause });
  }
  const excess = exceededLimit(value, { characters: Number.POSITIVE_INFINITY, depth: DEPTH_LIMITS.document });
  if (excess) throw new MantletError(`${name}: ${excess}.`);
  let verbatim: unknown;
  return {
    value,
    locate: (path) => placeAt(offsetOf(document, path)),
    verbatim: () => (verbatim ??= withDigits(document)),
  };
}
