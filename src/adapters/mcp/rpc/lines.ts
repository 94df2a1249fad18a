import type { Readable } from 'node:stream';
import { parseWire } from '../../wire-json.ts';
import type { Id, Peer } from './peer.ts';

const EDGE = 200;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[^"\\]{0,100}")`;
const VERSION = String.raw`(?:"jsonrpc"\s*:\s*"2\.0"\s*,?\s*)?`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*${VERSION}${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}\s*,?\s*${VERSION}\}\s*$`);

/** How long an answer is waited for, once the other side has written something else in its place. */
const AFTER_GARBAGE = 15;

/** Tells whoever waits for a message that cannot be read, going by its two ends. */
function rejectByEdges(peer: Peer, start: string, end: string, problem: string): void {
  const text = (ID_AT_START.exec(start) ?? ID_AT_END.exec(end))?.[1];
  const id: Id | undefined = text === undefined ? undefined : JSON.parse(text);
  peer.reject(id, problem, { isRequest: id !== undefined && /"method"\s*:/.test(start + end) });
  // Many servers print a stray line and then answer as they should, so this alone fails nothing.
  if (id === undefined) peer.expectSoon(AFTER_GARBAGE, 'sent a line that could not be read, and ');
}

/** Gives a peer each line of a stream as a message. A line that is too long is never held in memory. */
export function readLines(input: Readable, peer: Peer, megabytes: number): void {
  let pieces: Buffer[] = [];
  let size = 0;

  function add(piece: Buffer): void {
    pieces.push(piece);
    size += piece.length;
    if (size <= megabytes * 1e6) return;
    const whole = Buffer.concat(pieces);
    pieces = [Buffer.concat([whole.subarray(0, EDGE), whole.subarray(-EDGE)])];
  }

  function endLine(): void {
    const line = Buffer.concat(pieces).toString().trim();
    const isTooLong = size > megabytes * 1e6;
    [pieces, size] = [[], 0];
    const message = isTooLong ? undefined : parseWire(line);
    if (typeof message === 'object' && message !== null) peer.receive(message);
    else if (isTooLong || line !== '') {
      const problem = isTooLong
        ? `sent a message of over ${megabytes} MB (--max-body)`
        : 'sent a line that is not JSON-RPC';
      rejectByEdges(peer, line.slice(0, EDGE), line.slice(-EDGE), problem);
    }
  }

  input.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', start)) {
      add(chunk.subarray(start, end));
      endLine();
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  });
  input.on('end', endLine);
}
