import { isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { MantletError, messageOf } from '../core/errors.ts';
import { validate } from '../core/validate.ts';
import { nameOf, readText } from './read-file.ts';

/** Reads YAML or JSON against a schema. Every problem names its line. */
export async function readYaml<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const lineCounter = new LineCounter();
  const text = (await readText(path, { megabytes: 2 })).replace(/\r\n?/g, '\n');
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const placeAt = (offset = 0): string => `${nameOf(path)}:${Math.max(1, lineCounter.linePos(offset).line)}`;

  const [error] = document.errors;
  const hint = 'Indent with spaces, and put quotes around a value that starts with * or @.';
  if (error) throw new MantletError(`${placeAt(error.pos[0])}: ${error.message}.`, { hint, cause: error });
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (cause) {
    throw new MantletError(`${nameOf(path)}: ${messageOf(cause)}.`, { hint, cause });
  }

  const locate = (keys: readonly PropertyKey[]): string => {
    const parent = document.getIn(keys.slice(0, -1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1))
      : undefined;
    const node = pair?.key ?? document.getIn(keys, true) ?? parent;
    return placeAt(isNode(node) ? node.range?.[0] : 0);
  };
  return validate(schema, value, { locate });
}
