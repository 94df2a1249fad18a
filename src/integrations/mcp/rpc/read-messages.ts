import type { Readable } from 'node:stream';
import { tooManyValues } from '../../../util/files/index.ts';
import { isRecord, parseExactJson } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { RpcConnection } from './connection.ts';

/** How many characters at each end of an unreadable message are searched for its id. */
const EDGE = 200;
const ID = String.raw`"id"\s*:\s*(-?\d{1,40}|"[^"\\]{0,100}")`;
const VERSION = String.raw`(?:"jsonrpc"\s*:\s*"2\.0"\s*,?\s*)?`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*${VERSION}${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}\s*,?\s*${VERSION}\}\s*$`);
const PART_OF_RESPONSE = /"(?:jsonrpc|result)"\s*:/;
const BROKEN_RESPONSE_SECONDS = 15;

/** Fails the request that an unreadable message belongs to, if its id is at the start or the end of the text. */
function rejectUnreadable(connection: RpcConnection, text: string, problem: string): void {
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  const idText = (ID_AT_START.exec(start) ?? ID_AT_END.exec(end))?.[1];
  const [id] = (parseExactJson(`[${idText ?? ''}]`) ?? []) as unknown[];
  connection.rejectMessage(id, problem, /"method"\s*:/.test(start + end));
  if (id !== undefined) return;
  // Many servers print a stray line and then answer normally, however long that takes.
  connection.noteUnreadableLine(PART_OF_RESPONSE.test(start + end) ? BROKEN_RESPONSE_SECONDS : undefined);
}

/** Passes one message or batch to a connection, and returns the messages that could be read. */
export function receiveText(connection: RpcConnection, text: string): JsonNode[] {
  const excess = tooManyValues(text);
  const parsed = excess ? undefined : parseExactJson(text);
  const messages = typeof parsed === 'object' && parsed !== null ? [parsed].flat() : undefined;
  const problem = excess ? `sent a message with ${excess}` : 'sent a line that is not JSON-RPC';
  if (!messages) rejectUnreadable(connection, text, problem);
  for (const message of messages ?? []) connection.receive(message);
  return messages?.filter(isRecord) ?? [];
}

/** Passes each line of a stream to a connection. Of a line that is too long, only the two ends are kept in memory. */
export function receiveLines(connection: RpcConnection, input: Readable, maxMegabytes: number): void {
  let pieces: Buffer[] = [];
  let size = 0;

  function add(piece: Buffer): void {
    pieces.push(piece);
    size += piece.length;
    if (size <= maxMegabytes * 1e6) return;
    const whole = Buffer.concat(pieces);
    pieces = [Buffer.concat([whole.subarray(0, EDGE), whole.subarray(-EDGE)])];
  }

  function endLine(): void {
    const line = Buffer.concat(pieces).toString().trim();
    const isTooLong = size > maxMegabytes * 1e6;
    [pieces, size] = [[], 0];
    if (isTooLong)
      rejectUnreadable(connection, line, `sent a message of over ${maxMegabytes} MB (--max-body)`);
    else if (line !== '') receiveText(connection, line);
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
