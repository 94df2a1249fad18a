// The SDK's transport rounds long integers, and drops what its schemas do not know. So the messages in a response are
// taken out here, and the transport gets only what it needs to keep a session and to resume a stream.
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { readResponseBody } from '../../../util/http/index.ts';
import { isRecord, parseJson } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';

interface ResponseOptions {
  /** Takes the text of a message or batch, and returns the messages in it. */
  receive(text: string): JsonNode[];
  /** The limit for each message. A stream may carry any number of them. */
  maxBytes: number;
  hasSession: boolean;
}

/** Tells the transport that a request was answered, so that it does not resume the stream. */
const PLACEHOLDER_RESULT = '{"jsonrpc":"2.0","id":0,"result":{}}';
/** The body of an HTTP error is read only to look for a JSON-RPC error, which is far shorter than this. */
const MAX_ERROR_BYTES = 1_000_000;

/** Returns the text that the transport gets instead. */
function extract(text: string, { receive }: ResponseOptions): string {
  const messages = text ? receive(text) : [];
  return messages.some((message) => 'result' in message || 'error' in message) ? PLACEHOLDER_RESULT : '';
}

function extractEvents(body: NonNullable<Response['body']>, options: ResponseOptions): ReadableStream {
  let write = (_text: string): void => undefined;
  const rewrite = new TransformStream<{ id?: string; event?: string; data: string }, string>({
    start(controller) {
      write = (text) => controller.enqueue(text);
    },
    transform({ id, event = 'message', data }) {
      if (data.length > options.maxBytes) throw new Error('too large');
      write(`${id ? `id: ${id}\n` : ''}data: ${event === 'message' ? extract(data, options) : ''}\n\n`);
    },
  });
  const onRetry = (milliseconds: number): void => write(`retry: ${milliseconds}\n\n`);
  return body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream({ maxBufferSize: options.maxBytes, onRetry }))
    .pipeThrough(rewrite)
    .pipeThrough(new TextEncoderStream());
}

function isRpcError(text: string): boolean {
  const parsed = parseJson(text);
  return parsed.ok && isRecord(parsed.value) && 'jsonrpc' in parsed.value && 'error' in parsed.value;
}

/** Passes on the messages in an HTTP response, and returns the response without them. */
export async function extractMessages(response: Response, options: ResponseOptions): Promise<Response> {
  const { body, status, ok, headers } = response;
  if (!body || status === 202 || (status >= 300 && status < 400)) return response;
  if (ok && /^\s*text\/event-stream/i.test(headers.get('content-type') ?? ''))
    return new Response(extractEvents(body, options), response);

  const read = async (maxBytes: number): Promise<string> =>
    new TextDecoder().decode(await readResponseBody(body, maxBytes));
  if (ok) return new Response(extract(await read(options.maxBytes), options), response);
  const text = await read(MAX_ERROR_BYTES).catch(() => '');
  // The transport handles a refused login and a forgotten session, whatever the body says.
  const isForTransport = status === 401 || status === 403 || (status === 404 && options.hasSession);
  if (!isForTransport && isRpcError(text)) options.receive(text);
  return new Response('', response);
}
