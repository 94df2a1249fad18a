import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with Mantlet, whether this code runs from `src` or from `dist`. */
export function packageFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('mantlet/package.json')), ...path);
}
