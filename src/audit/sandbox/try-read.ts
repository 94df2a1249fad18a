import { readFileSync } from 'node:fs';
import type { z } from 'zod';

// A process may end at any moment, and a peer may send anything, so these return undefined instead of throwing.

export function tryOrUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const tryReadText = (file: string) => tryOrUndefined(() => readFileSync(file, 'utf8'));

export const tryParseJson = <Value>(schema: z.ZodType<Value>, text: string) =>
  tryOrUndefined(() => schema.parse(JSON.parse(text)));
