import type { Readable } from 'node:stream';
import { tooManyValues } from '../../../util/files/index.ts';
import { parseWire } from '../../../util/index.ts';
import type { Id, Peer } from './connection.ts';

const EDGE = 200;
const ID = String.raw`"id"\s*:\s*(-?\d{1,40}|"[^"\\]{0,100}")`;
const VERSION = String.raw`(?:"jsonrpc"\s*:\s*"2\.0"\s*,?\s*)?`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*${VERSION}${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}\s*,?\s*${VERSION}\}\s*$`);
const PART_OF_ANSWER = /"(?:jsonrpc|result)"\s*:/;

/** How long an answer is waited for, once the other side has written a broken one. */
const AFTER_GARBAGE = 15;

/** Tells whoever waits for a message that cannot be read, going by its two ends. */
function rejectByEdges(peer: Peer, text: string, problem: string): void {
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  const found = (ID_AT_START.exec(start) ?? ID_AT_END.exec(end))?.[1];
  const [id] = (parseWire(`[${found ?? ''}]`) ?? []) as Id[];
  peer.reject(id, problem, { isRequest: id !== undefined && /"method"\s*:/.test(start + end) });
  // Many servers print a stray line and then answer as they should, however long that takes.
  if (id === undefined) peer.noteGarbage(PART_OF_ANSWER.test(start + end) ? AFTER_GARBAGE : undefined);
}

/** Gives a peer the text of one message, and returns the message if it could be read. */
export function receiveText(peer: Peer, text: string): object | undefined {
  const excess = tooManyValues(text);
  const message = excess ? undefined : parseWire(text);
  if (typeof message === 'object' && message !== null) {
    peer.receive(message);
    return message;
  }
  rejectByEdges(peer, text, excess ? `sent a message with ${excess}` : 'sent a line that is not JSON-RPC');
  return undefined;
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
    if (isTooLong) rejectByEdges(peer, line, `sent a message of over ${megabytes} MB (--max-body)`);
    else if (line !== '') receiveText(peer, line);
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
