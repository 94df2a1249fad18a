import { readFileSync, statSync } from 'node:fs';
import { MantletError, sha256 } from '../index.ts';

export function digestOf(file: string): string {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new MantletError(`${file}: no such file.`, { hint: 'Check its path.' });
  return sha256(readFileSync(file));
}
