import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const NEWLINE = 10;
const CHUNK_BYTES = 1 << 16;
/** A row with several screenshots has some megabytes. One of this size would exhaust the heap. */
const MAX_LINE_BYTES = 128 << 20;

export interface LogLine {
  /** Undefined for a line that is too long to read. */
  text: string | undefined;
  /** The offset after its line break. A last line has none while it is being written. */
  end?: number;
}

/** A hook reads a few new rows at every step, where a stream would cost more than the guard's own work. */
function* chunksOf(file: string, start: number): Generator<Buffer> {
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    for (let position = start; position < size; ) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position));
      const bytes = readSync(descriptor, chunk, 0, chunk.length, position);
      if (bytes === 0) return;
      position += bytes;
      yield chunk.subarray(0, bytes);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Yields the lines that follow the offset `start`, and holds only one of them in memory. */
export function* readLogLines(file: string, start = 0): Generator<LogLine> {
  let offset = start;
  let pieces: Buffer[] = [];
  let size = 0;
  function append(piece: Buffer): void {
    size += piece.length;
    if (size > MAX_LINE_BYTES) pieces = [];
    else pieces.push(piece);
  }
  // `trim` also removes a byte-order mark.
  const text = () => (size > MAX_LINE_BYTES ? undefined : Buffer.concat(pieces).toString().trim());

  for (let chunk of chunksOf(file, start)) {
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE)) {
      append(chunk.subarray(0, index));
      offset += size + 1;
      yield { text: text(), end: offset };
      [pieces, size, chunk] = [[], 0, chunk.subarray(index + 1)];
    }
    append(chunk);
  }
  if (size > 0) yield { text: text() };
}
