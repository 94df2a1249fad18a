import { createRequire } from 'node:module';
import type { z } from 'zod';
import { MantletError, messageOf } from '../core/errors.ts';
import { exceededLimit, parseJson } from '../core/json.ts';
import { validate } from '../core/validate.ts';
import { nameOf, readText } from './read-file.ts';

type Path = readonly PropertyKey[];

export interface Document {
  value: unknown;
  /** `file:line` of the value at a path. */
  locate(path: Path): string;
}

const YAML_MEGABYTES = 2;
const DEEPEST = 64;

// Loaded late, and not at all for JSON that is in order.
const loadYaml = (): typeof import('yaml') => createRequire(import.meta.url)('yaml');

function parseYaml(name: string, text: string): Document {
  const { isMap, isNode, isScalar, LineCounter, parseDocument } = loadYaml();
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const placeAt = (offset = 0): string => `${name}:${Math.max(1, lineCounter.linePos(offset).line)}`;

  const [error] = document.errors;
  const hint = /\.json$/i.test(name)
    ? 'Look for a missing comma, quote or bracket.'
    : 'Indent with spaces, and put quotes around a value that starts with * or @.';
  if (error) throw new MantletError(`${placeAt(error.pos[0])}: ${error.message}.`, { hint, cause: error });

  const locate = (keys: Path): string => {
    const parent = document.getIn(keys.slice(0, -1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1))
      : undefined;
    const node = pair?.key ?? document.getIn(keys, true) ?? parent;
    return placeAt(isNode(node) ? node.range?.[0] : 0);
  };
  try {
    return { value: document.toJS() ?? {}, locate };
  } catch (cause) {
    throw new MantletError(`${name}: ${messageOf(cause)}.`, { hint, cause });
  }
}

/** Reads a data file: JSON of up to `megabytes`, or YAML, which is slower to parse, of up to 2. */
export async function readDocument(path: string, { megabytes }: { megabytes: number }): Promise<Document> {
  const name = nameOf(path);
  const text = await readText(path, { megabytes });
  if (text.trim() === '') throw new MantletError(`${name}: the file is empty.`);
  const isSmall = text.length <= YAML_MEGABYTES * 1e6;
  const json = parseJson(text);
  if (!json.ok && !isSmall) {
    throw new MantletError(`${name}: not valid JSON, and too large for YAML (over ${YAML_MEGABYTES} MB).`, {
      hint: 'Mend the JSON, or split the file.',
    });
  }
  const locate = (keys: Path): string => {
    try {
      return isSmall ? parseYaml(name, text).locate(keys) : name;
    } catch {
      return name;
    }
  };
  const document = json.ok ? { value: json.value, locate } : parseYaml(name, text);
  const excess = exceededLimit(document.value, { characters: Number.POSITIVE_INFINITY, depth: DEEPEST });
  if (excess) throw new MantletError(`${name}: ${excess}.`);
  return document;
}

/** Reads settings, as YAML or JSON, against a schema. Every problem names its line, and so does a repeated key. */
export async function readYaml<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const { value, locate } = parseYaml(nameOf(path), await readText(path, { megabytes: YAML_MEGABYTES }));
  return validate(schema, value, { locate });
}
