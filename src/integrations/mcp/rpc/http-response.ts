import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isRecord, parseJson } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import { receiveText } from './read-messages.ts';
import type { Peer } from './connection.ts';

/**
 * The SDK's transport rounds long integers, and drops what its schemas do not know. So the messages in a reply go
 * straight to the peer, and the transport gets only what it needs to keep a session and to resume a stream.
 */

interface ReplyOptions {
  peer: Peer;
  /** Sees each message that the peer was given. */
  note(message: Node): void;
  /** The limit for each message. A stream may carry any number of them. */
  megabytes: number;
  hasSession: boolean;
}

/** Tells the transport that a request's stream has done its work, and need not be resumed. */
const ANSWERED = '{"jsonrpc":"2.0","id":0,"result":{}}';
/** An error's body is read only for a JSON-RPC error, which is far shorter than this. */
const LONGEST_ERROR = 1_000_000;

function deliver(text: string, { peer, note }: ReplyOptions): { isAnswer: boolean } {
  const messages = [receiveText(peer, text)].flat().filter(isRecord);
  for (const message of messages) note(message);
  return { isAnswer: messages.some((message) => 'result' in message || 'error' in message) };
}

function takeEvents(body: NonNullable<Response['body']>, options: ReplyOptions): ReadableStream<Uint8Array> {
  const maxBufferSize = options.megabytes * 1e6;
  let write = (_text: string): void => undefined;
  const rewrite = new TransformStream<{ id?: string; event?: string; data: string }, string>({
    start(controller) {
      write = (text) => controller.enqueue(text);
    },
    transform({ id, event, data }) {
      if (data.length > maxBufferSize) throw new Error('too large');
      const isAnswer = data !== '' && (event ?? 'message') === 'message' && deliver(data, options).isAnswer;
      write(`${id ? `id: ${id}\n` : ''}data: ${isAnswer ? ANSWERED : ''}\n\n`);
    },
  });
  const onRetry = (milliseconds: number): void => write(`retry: ${milliseconds}\n\n`);
  return body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream({ maxBufferSize, onRetry }))
    .pipeThrough(rewrite)
    .pipeThrough(new TextEncoderStream());
}

/** Undefined if it has more bytes than that. */
async function textOf(body: AsyncIterable<Uint8Array>, most: number): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > most) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function isRpcError(text: string): boolean {
  const parsed = parseJson(text);
  return parsed.ok && isRecord(parsed.value) && 'jsonrpc' in parsed.value && 'error' in parsed.value;
}

/** Gives the peer the messages in a reply, and returns the reply without them. */
export async function takeReply(response: Response, options: ReplyOptions): Promise<Response> {
  const { body, status, ok, headers } = response;
  if (!body || status === 202 || (status >= 300 && status < 400)) return response;
  if (ok && /^\s*text\/event-stream/i.test(headers.get('content-type') ?? ''))
    return new Response(takeEvents(body, options), response);

  const text = await textOf(body, ok ? options.megabytes * 1e6 : LONGEST_ERROR);
  if (ok) return new Response(text && deliver(text, options).isAnswer ? ANSWERED : '', response);
  // A refused login and a forgotten session are the link's to deal with, whatever the body says.
  const isLinksOwn = status === 401 || status === 403 || (status === 404 && options.hasSession);
  if (text && !isLinksOwn && isRpcError(text)) deliver(text, options);
  return new Response('', response);
}
