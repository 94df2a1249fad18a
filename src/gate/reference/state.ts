import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { jsonFile } from '../../signing/index.ts';
import { replaceFile } from '../../util/files/index.ts';
import { parseJson } from '../../util/index.ts';

/** The folder in which the reference pipeline keeps its pointers, logs, key and bundles. */
export class State {
  readonly folder: string;

  constructor(readonly home: string) {
    this.folder = join(home, 'reference');
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  prepare(): void {
    mkdirSync(this.path('logs'), { recursive: true, mode: 0o700 });
  }

  /** Undefined if the file is missing or damaged. Each step that needs one says which step writes it. */
  read<Value>(name: string, schema: z.ZodType<Value>): Value | undefined {
    try {
      const parsed = parseJson(readFileSync(this.path(name), 'utf8'));
      return parsed.ok ? schema.safeParse(parsed.value).data : undefined;
    } catch {
      return undefined;
    }
  }

  /** Whole or not at all. */
  write(name: string, value: object): Promise<void> {
    return replaceFile(this.path(name), [jsonFile({ format: 1, ...value })]);
  }
}
