import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** A link appears whole or not at all, so two commands that start at once end up with the same file. */
export function createOnce(file: string, content: string | ((draft: string) => void)): void {
  if (existsSync(file)) return;
  const draft = `${file}.${process.pid}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, typeof content === 'string' ? content : '', { mode: 0o600 });
    if (typeof content !== 'string') content(draft);
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}
