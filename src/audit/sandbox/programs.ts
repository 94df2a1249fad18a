import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { abbreviate } from '../../util/index.ts';

export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.map((folder) => join(folder, name)).find((file) => file.startsWith('/') && existsSync(file));
}

/** Returns a function that gives the last `length` characters that the streams have printed so far. */
export function keepTail(length: number, ...streams: Readable[]): () => string {
  let tail = '';
  for (const stream of streams)
    stream.setEncoding('utf8').on('data', (text) => (tail = (tail + text).slice(-length)));
  return () => tail;
}

/** A failed program's error message, which is the last line that it printed. */
export function lastLine(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !/^(?:See|Run) 'docker/.test(line));
  return abbreviate(lines.at(-1) ?? 'it gave no reason', 400);
}
