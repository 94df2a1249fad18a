import { dirname } from 'node:path';
import { makeFolder, replaceFile } from '../../../util/files/index.ts';
import type { Format, Results } from '../results.ts';

const CHUNK = 1 << 16;

/** Joins small pieces, so that each write is worth its cost. */
export async function* chunksOf(pieces: ReturnType<Format>): AsyncIterable<string> {
  let chunk = '';
  for await (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

export async function writeReport(file: string, format: Format, results: Results): Promise<void> {
  makeFolder(dirname(file));
  await replaceFile(file, chunksOf(format(results)));
}
