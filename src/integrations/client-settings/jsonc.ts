import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import {
  DEPTH_LIMITS,
  lineAt,
  MORE_MEMORY,
  offsetPastDepth,
  pastedCause,
  readText,
  SIZE_LIMITS,
  tooMuchJsonc,
} from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';

/** A JSON object, with comments and trailing commas allowed, that remembers where each part of it is. */
export interface Jsonc {
  file: string;
  text: string;
  root: Node;
}

export interface Property {
  name: string;
  /** Spans the name and the value. */
  node: Node;
  value: Node;
}

/** `file:line`. */
export function placeOf({ file, text }: Omit<Jsonc, 'root'>, { offset }: { offset: number }): string {
  return `${file}:${lineAt(text, offset)}`;
}

/** As much of the text as can be made out. What cannot is added to `errors`. */
export function treeOf(file: string, text: string, errors: ParseError[] = []): Node | undefined {
  const excess = tooMuchJsonc(text);
  if (excess) throw new MantletError(`${file}: ${excess}.`, { hint: MORE_MEMORY });
  const refusal = (place: string, cause?: unknown): MantletError =>
    new MantletError(`${place}: nested too deeply (over ${DEPTH_LIMITS.mcpServers} levels).`, {
      hint: 'Check that it is the right file.',
      cause,
    });
  const offset = offsetPastDepth(text, DEPTH_LIMITS.mcpServers);
  if (offset !== undefined) throw refusal(placeOf({ file, text }, { offset }));
  try {
    return parseTree(text, errors, { allowTrailingComma: true });
  } catch (cause) {
    // A quote or a bracket in a comment can hide the depth from the check above.
    throw refusal(file, cause);
  }
}

export function parseJsonc(file: string, text: string): Jsonc {
  const errors: ParseError[] = [];
  const root = treeOf(file, text, errors);
  const [error] = errors;
  if (root && error) {
    const problem = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new MantletError(
      `${placeOf({ file, text }, error)}: not valid JSON (${problem})${pastedCause(text, error.offset)}.`,
      {
        hint: 'Look for a missing comma, straight quote or bracket, and write a backslash as \\\\.',
      },
    );
  }
  if (root?.type !== 'object') {
    const problem = text.trim() === '' ? 'the file is empty' : 'not a JSON object';
    throw new MantletError(`${file}:1: ${problem}.`, { hint: 'Expected {"mcpServers": {"NAME": {…}}}.' });
  }
  return { file, text, root };
}

export function readConfigText(file: string): Promise<string> {
  return readText(file, SIZE_LIMITS.mcpServers);
}

export async function readJsonc(file: string): Promise<Jsonc> {
  return parseJsonc(file, await readConfigText(file));
}

export function propertiesOf(object: Node | undefined): Property[] {
  return (object?.type === 'object' ? (object.children ?? []) : []).flatMap((node) => {
    const [key, value] = node.children ?? [];
    return key && value ? { name: key.value as string, node, value } : [];
  });
}

/** Parsers keep the last of two equal keys, so the first would be lost without a word. */
function refuseRepeats(document: Jsonc, properties: Property[]): Property[] {
  const seen = new Set<string>();
  for (const { name, node } of properties) {
    if (seen.has(name)) {
      throw new MantletError(`${placeOf(document, node)}: "${name}" appears twice.`, {
        hint: 'Merge the two, or rename one.',
      });
    }
    seen.add(name);
  }
  return properties;
}

export function nodeAt(document: Jsonc, path: readonly string[], from = document.root): Node | undefined {
  return path.reduce<Node | undefined>((parent, key) => {
    const matches = propertiesOf(parent).filter(({ name }) => name === key);
    return refuseRepeats(document, matches)[0]?.value;
  }, from);
}

export function valueAt(document: Jsonc, path: readonly string[], from = document.root): unknown {
  const node = nodeAt(document, path, from);
  return node && getNodeValue(node);
}

/** The object of servers under `parent`. VS Code calls it `servers`. */
export function serversNode(document: Jsonc, parent: readonly string[] = []): Node | undefined {
  const found = ['mcpServers', 'servers']
    .flatMap((key) => nodeAt(document, [...parent, key]) ?? [])
    .filter(({ type }) => type !== 'null');
  const [node = found[0], second] = found.filter(({ children }) => children?.length !== 0);
  if (second) {
    throw new MantletError(`${placeOf(document, second)}: both "mcpServers" and "servers" hold servers.`, {
      hint: 'Keep them all under the one that your client reads.',
    });
  }
  if (node && node.type !== 'object') {
    throw new MantletError(`${placeOf(document, node)}: the servers are not in an object.`, {
      hint: 'Expected {"mcpServers": {"NAME": {…}}}.',
    });
  }
  refuseRepeats(document, propertiesOf(node));
  return node;
}
