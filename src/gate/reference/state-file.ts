import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { jsonFile } from '../../signing/index.ts';
import { replaceFile } from '../../util/files/index.ts';

/** A JSON file through which one step of the pipeline passes its result to the next. */
export class StateFile<Value extends object> {
  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<Value>,
  ) {}

  /** Returns undefined if the file is missing or damaged. The step that needs it then names the step that writes it. */
  read(): Value | undefined {
    try {
      return this.schema.parse(JSON.parse(readFileSync(this.path, 'utf8')));
    } catch {
      return undefined;
    }
  }

  write(value: Value): Promise<void> {
    return replaceFile(this.path, [jsonFile({ format: 1, ...value })]);
  }
}
