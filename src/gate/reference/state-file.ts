import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { jsonFile } from '../../signing/index.ts';
import { replaceFile } from '../../util/files/index.ts';

/** A JSON file through which one step of the pipeline passes its result to the next. */
export function stateFile<Value extends object>(path: string, schema: z.ZodType<Value>) {
  /** Returns undefined if the file is missing or damaged. The step that needs it then names the step that writes it. */
  function read(): Value | undefined {
    try {
      return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
    } catch {
      return undefined;
    }
  }
  return { path, read, write: (value: Value) => replaceFile(path, [jsonFile({ format: 1, ...value })]) };
}
