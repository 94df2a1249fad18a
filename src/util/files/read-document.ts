import type { z } from 'zod';
import { MantletError, parseJson, quoteInexactNumbers } from '../index.ts';
import { jsonLocator, lineAt } from './json-positions.ts';
import { DEPTH_LIMITS, MORE_MEMORY_HINT, SIZE_LIMITS, tooDeep, VALUE_LIMITS } from './limits.ts';
import { type ParsedDocument, parseYaml } from './parse-yaml.ts';
import { inputName } from './paths.ts';
import { readText } from './read-file.ts';
import { jsonSizeProblem, offsetPastDepth } from './size-checks.ts';
import { jsonErrorOffset } from './syntax-errors.ts';
import { validateFile } from './validate-file.ts';

/** A document is in memory as its text, its value, and its value with the numbers as they are written. */
const COPIES_IN_MEMORY = 3;

/** Parses a text as JSON, which is much faster, or else as YAML. */
export function parseDocument(name: string, text: string): ParsedDocument {
  if (text.trim() === '') throw new MantletError(`${name}: the file is empty.`);
  const excess = jsonSizeProblem(text, VALUE_LIMITS.cases, COPIES_IN_MEMORY);
  if (excess) throw new MantletError(`${name}: ${excess}.`, { hint: MORE_MEMORY_HINT });

  const tooDeepAt = offsetPastDepth(text, DEPTH_LIMITS.document);
  const json = tooDeepAt === undefined ? parseJson(text) : undefined;
  if (json?.ok) {
    let exact: unknown;
    const verbatim = (): unknown => (exact ??= JSON.parse(quoteInexactNumbers(text)));
    return { value: json.value, locate: jsonLocator(name, text), verbatim };
  }
  // What is too deep for JSON may still be YAML, whose prose can hold any number of brackets.
  const { megabytes } = SIZE_LIMITS.yaml;
  if (text.length <= megabytes * 1e6) return parseYaml(name, text);
  const location = `${name}:${lineAt(text, json ? jsonErrorOffset(text, json.error) : (tooDeepAt ?? 0))}`;
  if (!json) throw new MantletError(`${location}: ${tooDeep(DEPTH_LIMITS.document)}.`);
  throw new MantletError(`${location}: not valid JSON, and too large for YAML (over ${megabytes} MB).`, {
    hint: 'Fix the JSON, or split the file.',
  });
}

/** Reads a data file: JSON of up to `limit`, or YAML. */
export async function readDocument(path: string, limit: { megabytes: number }): Promise<ParsedDocument> {
  return parseDocument(inputName(path), await readText(path, limit));
}

/** Reads a settings file, in YAML or JSON, and checks it against a schema. A repeated key is an error. */
export async function readYaml<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const document = parseYaml(inputName(path), await readText(path, SIZE_LIMITS.yaml));
  return validateFile(schema, document.value, document);
}
