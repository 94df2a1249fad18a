import type { ServerResponse } from 'node:http';
import { tooManyValues } from '../../util/files/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { isRecord, parseWire, stringifyWire } from '../../util/index.ts';
import { ShapeError } from '../message-formats/index.ts';
import type { Exchange } from './endpoints/endpoint.ts';
import { formatEvent, relayStream, send } from './relay-stream.ts';
import type { Turn } from './turn.ts';
import { garbled, type UpstreamReply } from './upstream.ts';

interface ReplyOptions {
  exchange: Exchange;
  turn: Turn;
  isStreamAsked: boolean;
  namesEvents: boolean;
  log(message: string): void;
}

const blameUpstream = (error: unknown): unknown =>
  error instanceof ShapeError ? garbled(error.message) : error;

async function whole({ body }: UpstreamReply): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  return Buffer.concat(chunks);
}

function sendWhole({ status, headers }: UpstreamReply, client: ServerResponse, body: Buffer): void {
  client.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
}

export async function relayUnchecked(
  { status, headers, body }: UpstreamReply,
  client: ServerResponse,
): Promise<void> {
  client.writeHead(status, headers);
  try {
    for await (const chunk of body) await send(client, chunk);
    client.end();
  } catch {
    client.destroy();
  }
}

async function relayWhole(
  reply: UpstreamReply,
  client: ServerResponse,
  { exchange, turn }: ReplyOptions,
): Promise<void> {
  const body = await whole(reply);
  const text = body.toString();
  const excess = tooManyValues(text);
  if (excess) throw garbled(`it has ${excess}`);
  const parsed = parseWire(text);
  if (!isRecord(parsed)) throw garbled('it is not a JSON object');
  // Some servers report an error with status 200.
  const isOnlyError = Boolean(parsed.error) && !parsed.choices && !parsed.content && !parsed.output;
  if (!isOnlyError)
    await exchange.checkReply(parsed, turn).catch((error) => Promise.reject(blameUpstream(error)));
  turn.report(parsed);
  await turn.finish();
  sendWhole(reply, client, turn.isChanged ? Buffer.from(stringifyWire(parsed)) : body);
}

/** Once a stream has begun, a fault can only be told as its last event. */
async function relayEvents(
  { status, headers, body }: UpstreamReply,
  client: ServerResponse,
  options: ReplyOptions,
): Promise<void> {
  const { exchange, turn, namesEvents, log } = options;
  // The headers go out with the first events if those are already here, which saves the client a read.
  // It is the socket that is corked: from Node 22 on, a response that ends while corked loses its body.
  const { socket } = client;
  socket?.cork();
  client.writeHead(status, headers).flushHeaders();
  setImmediate(() => socket?.uncork());
  try {
    await relayStream(body, client, { filter: exchange.checkStream(turn), namesEvents, turn });
    client.end();
  } catch (error) {
    if (client.destroyed) return;
    const refusal = Refusal.from(blameUpstream(error));
    log(refusal.status === 500 ? `A stream failed: ${(error as Error).stack}` : refusal.shortMessage);
    const event = refusal.toJSON();
    client.end(
      formatEvent(
        { ...event, code: event.error.code, message: event.error.message, param: null, sequence_number: 0 },
        namesEvents ? 'error' : undefined,
      ),
    );
  }
}

/** Checks a model's reply on its way to the client. An upstream's own error passes as it is. */
export async function relayReply(
  reply: UpstreamReply,
  client: ServerResponse,
  options: ReplyOptions,
): Promise<void> {
  if (reply.status >= 400) return sendWhole(reply, client, await whole(reply));
  // A client would follow a redirect by itself, and get its reply with no guard in between.
  if (reply.status >= 300) throw garbled('it is a redirect');
  const type = reply.headers['content-type'] ?? '';
  const isStream = type.includes('event-stream') || (options.isStreamAsked && !/json|html/.test(type));
  return (isStream ? relayEvents : relayWhole)(reply, client, options);
}
