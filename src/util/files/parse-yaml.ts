import { createRequire } from 'node:module';
import type { CST, LineCounter, YAMLMap, Document as YamlDocument } from 'yaml';
import { exceededLimit, type KeyPath, type Locator, MantletError, messageOf, sameName } from '../index.ts';
import { repeatedKeyWarning } from './json-positions.ts';
import {
  ALIAS_LIMITS,
  DEPTH_LIMITS,
  MORE_MEMORY_HINT,
  TOO_MANY_FOR_HEAP,
  tooDeep,
  VALUE_LIMITS,
} from './limits.ts';
import { pasteArtifactHint } from './syntax-errors.ts';
import { warn } from './warn.ts';

// The `yaml` package does the parsing. Its stages are called one by one so that limits can be checked between them:
// its `parse` fills the heap on 1 MB of `[`, and accepts aliases that expand to gigabytes.

export interface ParsedDocument {
  value: unknown;
  locate: Locator;
  /** `value`, with each number that would not print as it is written (0042, 19.90, a card number) as text. */
  verbatim(): unknown;
}

/** The `file:line` of an offset. */
type LocationAt = (offset?: number) => string;

// The package is loaded on first use, since valid JSON does not need it.
let library: typeof import('yaml') | undefined;
const yaml = (): typeof import('yaml') => (library ??= createRequire(import.meta.url)('yaml'));

/** The parser's stack also holds the document and the current scalar. */
const MAX_STACK_DEPTH = DEPTH_LIMITS.document + 2;
/** The assumed size of a value in memory, apart from its text. */
const BYTES_PER_VALUE = 20;

/** Stops at a stray token, and where the text gets too deep, before the composer can recurse into it. */
function* tokenize(text: string, lines: LineCounter, locationAt: LocationAt): Generator<CST.Token> {
  const { CST, Lexer, Parser } = yaml();
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // The lexer puts a marker before each scalar, which takes no memory.
    if (lexeme !== CST.SCALAR && ++count > VALUE_LIMITS.yamlTokens)
      throw new MantletError(`${locationAt(parser.offset)}: ${TOO_MANY_FOR_HEAP}.`, {
        hint: MORE_MEMORY_HINT,
      });
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > MAX_STACK_DEPTH)
      throw new MantletError(`${locationAt(parser.offset)}: ${tooDeep(DEPTH_LIMITS.document)}.`);
  }
  yield* parser.end();
}

function compose(text: string, tokens: Iterable<CST.Token>): YamlDocument.Parsed[] {
  const composer = new (yaml().Composer)({ merge: true, uniqueKeys: false, logLevel: 'error' });
  // The composer creates an error for each mistake, and their stack traces would fill the heap.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...composer.compose(tokens, true, text.length)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Replaces a number that would not print as it is written, such as 0042, with its text. */
function keepDigits(scalar: { value: unknown; source?: string }): void {
  if (typeof scalar.value === 'number' && scalar.source !== String(scalar.value))
    scalar.value = scalar.source;
}

/** Keeps the digits of keys, and refuses repeated ones. The package's own check takes quadratic time. */
function checkKeys({ items }: YAMLMap, locationAt: LocationAt): void {
  const seen = new Map<string, unknown>();
  for (const { key } of items) {
    if (!yaml().isScalar(key) || typeof key.value === 'symbol') continue;
    keepDigits(key);
    const name = String(key.value);
    if (seen.get(name) === key.value) {
      const message = `${locationAt(key.range?.[0])}: Map keys must be unique, and "${name}" is there twice.`;
      throw new MantletError(message, { hint: 'Merge the two, or remove one.' });
    }
    // 1 and "1" are two keys in YAML, and one in JavaScript.
    if (seen.has(name)) warn(locationAt(key.range?.[0]), repeatedKeyWarning(name));
    seen.set(name, key.value);
  }
}

/** Checks each map's keys, and computes the document's size with its aliases expanded, without expanding them. */
function checkNodes(root: unknown, locationAt: LocationAt): void {
  const { isAlias, isCollection, isMap, isNode, isPair, isScalar } = yaml();
  const { count: maxAliases, megabytes } = ALIAS_LIMITS;
  const anchorSizes = new Map<string, { bytes: number; values: number }>();
  const total = { aliases: 0, bytes: 0, values: 0 };

  function addAlias(anchor: string): string | undefined {
    const size = anchorSizes.get(anchor);
    if (!size) return `*${anchor} names no anchor above it. Put quotes around a value that starts with *`;
    // An anchor's size is filled in after its content has been visited.
    if (size.values === 0) return `*${anchor} is inside its own anchor`;
    if (++total.aliases > maxAliases) return `more than ${maxAliases} aliases`;
    total.bytes += size.bytes;
    total.values += size.values;
    if (total.bytes > megabytes * 1e6) return `its aliases make it larger than ${megabytes} MB`;
    if (total.values <= VALUE_LIMITS.cases) return undefined;
    return `its aliases make it more than ${VALUE_LIMITS.cases.toLocaleString('en')} values`;
  }

  function visit(node: unknown): void {
    if (isPair(node)) for (const part of [node.key, node.value]) visit(part);
    if (!isNode(node)) return;
    if (isAlias(node)) {
      const problem = addAlias(node.source);
      const hint = 'Check its anchors (&) and aliases (*).';
      if (problem) throw new MantletError(`${locationAt(node.range?.[0])}: ${problem}.`, { hint });
      return;
    }
    const before = { ...total };
    const size = { bytes: 0, values: 0 };
    if (node.anchor) anchorSizes.set(node.anchor, size);
    total.values++;
    total.bytes += BYTES_PER_VALUE;
    if (isScalar(node) && typeof node.value === 'string') total.bytes += node.value.length;
    if (isMap(node)) checkKeys(node, locationAt);
    if (isCollection(node)) for (const item of node.items) visit(item);
    size.bytes = total.bytes - before.bytes;
    size.values = total.values - before.values;
  }
  visit(root);
}

/** The offset of `path` in the document, or of as much of the path as exists. */
function offsetOf({ contents }: YamlDocument, path: KeyPath): number | undefined {
  const { isMap, isNode, isScalar, isSeq } = yaml();
  let node: unknown = contents;
  let offset = contents?.range?.[0];
  for (const step of path) {
    const findPair = (test: (key: string) => boolean) =>
      isMap(node) ? node.items.find(({ key }) => isScalar(key) && test(String(key.value))) : undefined;
    const pair = findPair((key) => key === step) ?? findPair((key) => sameName(key, step));
    const start = pair ? pair.key : isSeq(node) ? node.items[Number(step)] : undefined;
    if (!isNode(start)) break;
    offset = start.range?.[0];
    node = pair ? pair.value : start;
  }
  return offset;
}

export function parseYaml(name: string, written: string): ParsedDocument {
  const { isScalar, LineCounter, visit } = yaml();
  const text = written.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  const locationAt: LocationAt = (offset = 0) => `${name}:${Math.max(1, lines.linePos(offset).line)}`;
  const hint = /\.json$/i.test(name)
    ? 'Look for a missing comma, quote or bracket.'
    : 'Indent with spaces, and put quotes around a value that starts with * or @.';

  const documents = compose(text, tokenize(text, lines, locationAt));
  const cause = documents.find(({ errors }) => errors.length > 0)?.errors[0];
  if (cause) {
    const [offset] = cause.pos;
    throw new MantletError(`${locationAt(offset)}: ${cause.message}${pasteArtifactHint(text, offset)}.`, {
      hint,
      cause,
    });
  }
  // A closing `---` starts a document with nothing in it.
  const isEmpty = (node: unknown): boolean => node === null || (isScalar(node) && node.value === null);
  const [document, second] = documents.filter(({ contents }) => !isEmpty(contents));
  if (!document) return { value: {}, locate: () => locationAt(), verbatim: () => ({}) };
  if (second) {
    throw new MantletError(`${locationAt(second.range[0])}: a second YAML document starts here.`, {
      hint: 'Remove the --- line, or give each document a file.',
    });
  }
  checkNodes(document.contents, locationAt);

  const toValue = (): unknown => {
    try {
      return document.toJS({ maxAliasCount: -1 });
    } catch (cause) {
      throw new MantletError(`${name}: ${messageOf(cause)}.`, { hint, cause });
    }
  };
  const toValueWithDigits = (): unknown => {
    visit(document, { Scalar: (role, scalar) => (role === 'key' ? undefined : keepDigits(scalar)) });
    return toValue();
  };
  const value = toValue();
  const excess = exceededLimit(value, { characters: Number.POSITIVE_INFINITY, depth: DEPTH_LIMITS.document });
  if (excess) throw new MantletError(`${name}: ${excess}.`);
  let exact: unknown;
  return {
    value,
    locate: (path) => locationAt(offsetOf(document, path)),
    verbatim: () => (exact ??= toValueWithDigits()),
  };
}
