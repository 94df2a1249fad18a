import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import {
  DEPTH_LIMITS,
  jsoncSizeProblem,
  lineAt,
  MORE_MEMORY_HINT,
  offsetPastDepth,
  pasteArtifactHint,
  readText,
  SIZE_LIMITS,
} from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';

/** A JSON object that may have comments and trailing commas, with the position of each of its parts. */
export interface JsoncDocument {
  file: string;
  text: string;
  root: Node;
}

export interface JsoncProperty {
  document: JsoncDocument;
  name: string;
  /** Spans the name and the value. */
  node: Node;
  value: Node;
}

/** Returns `file:line`. */
export function fileAndLine({ file, text }: Omit<JsoncDocument, 'root'>, at: { offset: number }): string {
  return `${file}:${lineAt(text, at.offset)}`;
}

/** Parses as much of the text as it can, and adds each syntax error to `errors`. */
export function parseTolerantly(file: string, text: string, errors: ParseError[] = []): Node | undefined {
  const excess = jsoncSizeProblem(text);
  if (excess) throw new MantletError(`${file}: ${excess}.`, { hint: MORE_MEMORY_HINT });
  const tooDeep = `nested too deeply (over ${DEPTH_LIMITS.mcpServers} levels).`;
  const hint = 'Check that it is the right file.';
  const offset = offsetPastDepth(text, DEPTH_LIMITS.mcpServers);
  if (offset !== undefined)
    throw new MantletError(`${fileAndLine({ file, text }, { offset })}: ${tooDeep}`, { hint });
  try {
    return parseTree(text, errors, { allowTrailingComma: true });
  } catch (cause) {
    // A quote or a bracket in a comment can hide the depth from the check above.
    throw new MantletError(`${file}: ${tooDeep}`, { hint, cause });
  }
}

/** `shapeHint` says what the file should hold, for when it is not an object. */
export function parseJsonc(file: string, text: string, shapeHint?: string): JsoncDocument {
  const errors: ParseError[] = [];
  const root = parseTolerantly(file, text, errors);
  const [error] = errors;
  if (root && error) {
    const code = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    const problem = `not valid JSON (${code.toLowerCase()})${pasteArtifactHint(text, error.offset)}`;
    throw new MantletError(`${fileAndLine({ file, text }, error)}: ${problem}.`, {
      hint: 'Look for a missing comma, straight quote or bracket, and write a backslash as \\\\.',
    });
  }
  if (root?.type === 'object') return { file, text, root };
  const problem = text.trim() === '' ? 'the file is empty' : 'not a JSON object';
  throw new MantletError(`${file}:1: ${problem}.`, { hint: shapeHint });
}

export function readSettingsText(file: string): Promise<string> {
  return readText(file, SIZE_LIMITS.mcpServers);
}

export function jsoncProperties(document: JsoncDocument, object: Node | undefined): JsoncProperty[] {
  return (object?.type === 'object' ? (object.children ?? []) : []).flatMap((node) => {
    const [key, value] = node.children ?? [];
    return key && value ? { document, name: key.value as string, node, value } : [];
  });
}

/** Parsers keep the last of two equal keys, so the first would be lost without notice. */
export function rejectDuplicateKeys(properties: JsoncProperty[]): JsoncProperty[] {
  const seen = new Set<string>();
  for (const { document, name, node } of properties) {
    const hint = 'Merge the two, or rename one.';
    if (seen.has(name))
      throw new MantletError(`${fileAndLine(document, node)}: "${name}" appears twice.`, { hint });
    seen.add(name);
  }
  return properties;
}

/** Follows a path of keys from the root. It is an error if one of them appears twice. */
export function findJsoncNode(document: JsoncDocument, path: readonly string[]): Node | undefined {
  return path.reduce<Node | undefined>((parent, key) => {
    const matches = jsoncProperties(document, parent).filter(({ name }) => name === key);
    return rejectDuplicateKeys(matches)[0]?.value;
  }, document.root);
}
