import type { z } from 'zod';
import { MantletError, parseJson, quoteInexactNumbers } from '../index.ts';
import { locatorOf } from './json-records.ts';
import { lineAt, offsetOfMistake, offsetPastDepth } from './json-positions.ts';
import { DEPTH_LIMITS, type FileLimit, MORE_MEMORY, SIZE_LIMITS, tooDeep, VALUE_LIMITS } from './limits.ts';
import { type Document, parseYaml } from './parse-yaml.ts';
import { nameOf, readText } from './read-file.ts';
import { tooMuchJson } from './size-checks.ts';
import { validateFile } from './validate-file.ts';

/** JSON, or else YAML. */
export function parseDocument(name: string, text: string): Document {
  if (text.trim() === '') throw new MantletError(`${name}: the file is empty.`);
  const placeAt = (offset: number): string => `${name}:${lineAt(text, offset)}`;
  const { megabytes } = SIZE_LIMITS.yaml;
  const mayBeYaml = text.length <= megabytes * 1e6;
  // The text, its value, and its value with digits kept.
  const excess = tooMuchJson(text, VALUE_LIMITS.cases, 3);
  if (excess) throw new MantletError(`${name}: ${excess}.`, { hint: MORE_MEMORY });
  const deep = offsetPastDepth(text, DEPTH_LIMITS.document);
  // YAML may have any number of brackets in its prose.
  if (deep !== undefined && mayBeYaml) return parseYaml(name, text);
  if (deep !== undefined) throw new MantletError(`${placeAt(deep)}: ${tooDeep(DEPTH_LIMITS.document)}.`);

  const json = parseJson(text);
  if (!json.ok && mayBeYaml) return parseYaml(name, text);
  if (!json.ok) {
    throw new MantletError(
      `${placeAt(offsetOfMistake(text, json.error))}: not valid JSON, and too large for YAML (over ${megabytes} MB).`,
      { hint: 'Mend the JSON, or split the file.' },
    );
  }
  let verbatim: unknown;
  return {
    value: json.value,
    locate: locatorOf(name, text),
    verbatim: () => (verbatim ??= JSON.parse(quoteInexactNumbers(text))),
  };
}

/** Reads a data file: JSON of up to `limit`, or YAML. */
export async function readDocument(path: string, limit: FileLimit): Promise<Document> {
  return parseDocument(nameOf(path), await readText(path, limit));
}

/** Reads settings as YAML, which takes JSON too, and refuses a repeated key. */
export async function readYamlDocument(path: string): Promise<Document & { text: string }> {
  const text = await readText(path, SIZE_LIMITS.yaml);
  return { ...parseYaml(nameOf(path), text), text };
}

/** Reads settings, as YAML or JSON, against a schema. Every problem names its line, and so does a repeated key. */
export async function readYaml<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate, verbatim } = await readYamlDocument(path);
  return validateFile(schema, value, { locate, verbatim });
}
