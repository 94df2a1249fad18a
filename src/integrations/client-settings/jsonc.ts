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

export interface JsoncProperty {
  document: JsoncDocument;
  name: string;
  /** Spans the name and the value. */
  node: Node;
  value: Node;
}

/** Parses as much of the text as it can, and adds each syntax error to `errors`. */
export function parseTolerantly(file: string, text: string, errors: ParseError[] = []): Node | undefined {
  const excess = jsoncSizeProblem(text);
  if (excess) throw new MantletError(`${file}: ${excess}.`, { hint: MORE_MEMORY_HINT });
  const tooDeep = `nested too deeply (over ${DEPTH_LIMITS.mcpServers} levels).`;
  const hint = 'Check that it is the right file.';
  const offset = offsetPastDepth(text, DEPTH_LIMITS.mcpServers);
  if (offset !== undefined) throw new MantletError(`${file}:${lineAt(text, offset)}: ${tooDeep}`, { hint });
  try {
    return parseTree(text, errors, { allowTrailingComma: true });
  } catch (cause) {
    // A quote or a bracket in a comment can hide the depth from the check above.
    throw new MantletError(`${file}: ${tooDeep}`, { hint, cause });
  }
}

export function readSettingsText(file: string): Promise<string> {
  return readText(file, SIZE_LIMITS.mcpServers);
}

/** A JSON object that may have comments and trailing commas, with the position of each of its parts. */
export class JsoncDocument {
  readonly root: Node;

  /** `shapeHint` says what the file should hold, for when it is not an object. */
  constructor(
    readonly file: string,
    readonly text: string,
    shapeHint?: string,
  ) {
    const errors: ParseError[] = [];
    const root = parseTolerantly(file, text, errors);
    const [error] = errors;
    if (root && error) {
      const code = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
      const problem = `not valid JSON (${code.toLowerCase()})${pasteArtifactHint(text, error.offset)}`;
      const hint = 'Look for a missing comma, straight quote or bracket, and write a backslash as \\\\.';
      throw this.errorAt(error, problem, hint);
    }
    const problem = text.trim() === '' ? 'the file is empty' : 'not a JSON object';
    if (root?.type !== 'object') throw new MantletError(`${file}:1: ${problem}.`, { hint: shapeHint });
    this.root = root;
  }

  /** Returns `file:line`. */
  locate({ offset }: { offset: number }): string {
    return `${this.file}:${lineAt(this.text, offset)}`;
  }

  errorAt(at: { offset: number }, problem: string, hint: string): MantletError {
    return new MantletError(`${this.locate(at)}: ${problem}.`, { hint });
  }

  properties(object: Node | undefined): JsoncProperty[] {
    return (object?.type === 'object' ? (object.children ?? []) : []).flatMap((node) => {
      const [key, value] = node.children ?? [];
      return key && value ? { document: this, name: key.value as string, node, value } : [];
    });
  }

  /** Finds the properties whose names match. Parsers keep the last of two equal keys, so a duplicate is an error. */
  uniqueProperties(object: Node | undefined, matches = (_name: string) => true): JsoncProperty[] {
    const found = new Map<string, JsoncProperty>();
    for (const property of this.properties(object).filter(({ name }) => matches(name))) {
      const { name, node } = property;
      if (found.has(name))
        throw this.errorAt(node, `"${name}" appears twice`, 'Merge the two, or rename one.');
      found.set(name, property);
    }
    return [...found.values()];
  }

  valueAt(object: Node | undefined, key: unknown): Node | undefined {
    return this.uniqueProperties(object, (name) => name === key)[0]?.value;
  }
}
