import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { errorForLog } from '../../monitoring/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { tooManyValues } from '../../util/files/index.ts';
import { HttpError, readResponseBody } from '../../util/http/index.ts';
import { isRecord, parseExactJson, stringifyExactJson } from '../../util/index.ts';
import { type JsonNode, ShapeError } from '../message-formats/index.ts';
import type { GatewayEndpoint, ReplyChecker } from './endpoints/endpoint.ts';
import type { GatewayTurn } from './turn.ts';
import { invalidReply, truncatedReply, type UpstreamReply } from './upstream.ts';

interface RelayOptions {
  endpoint: GatewayEndpoint;
  checker: ReplyChecker;
  turn: GatewayTurn;
  wantsStream: boolean;
  service: SessionService;
}

/** While a call is buffered or waits for its answer, the client gets a comment this often, so that it does not time out. */
const KEEP_ALIVE_MS = 5000;
const KEEP_ALIVE = ': waiting\n\n';
const READ_AHEAD_CHUNKS = 1000;

const blameUpstream = (error: unknown): unknown =>
  error instanceof ShapeError ? invalidReply(error.message) : error;

function parseReply(text: string, subject: 'it' | 'an event'): JsonNode {
  const excess = tooManyValues(text);
  if (excess) throw invalidReply(`${subject} has ${excess}`);
  const parsed = parseExactJson(text);
  if (!isRecord(parsed)) throw invalidReply(`${subject} is not a JSON object`);
  return parsed;
}

function formatEvent(event: JsonNode, name: unknown, data = stringifyExactJson(event)): string {
  const nameLine = name === undefined ? '' : `event: ${String(name).replace(/[\r\n]/g, '')}\n`;
  return `${nameLine}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

/** Passes server-sent events through the endpoint's filter. Nothing that the filter has not seen reaches the client. */
async function* checkEvents(body: AsyncIterable<Buffer>, { endpoint, checker, turn }: RelayOptions) {
  const { eventTypes } = endpoint;
  const filter = checker.checkStream(turn);
  let upstreamName: string | undefined;
  let isDone = false;
  // If the API names events by their type, the name must be the type that was checked.
  const nameOf = ({ type }: JsonNode): unknown =>
    eventTypes && upstreamName !== undefined ? type : upstreamName;
  const format = (events: JsonNode[]): string =>
    events.map((event) => formatEvent(event, nameOf(event))).join('');

  async function finish(hasDoneMarker: boolean): Promise<string> {
    isDone = true;
    const last = filter.end ? await filter.end(hasDoneMarker) : filter.isOver() && [];
    if (!last) throw truncatedReply();
    await turn.finish();
    return format(last);
  }

  async function check({ event: name, id, data }: EventSourceMessage): Promise<string> {
    if (isDone || data === '') return '';
    if (data.trim() === '[DONE]') return `${await finish(true)}data: [DONE]\n\n`;
    const event = parseReply(data, 'an event');
    upstreamName = name;
    if (eventTypes) {
      // Clients use the event's name if its data has no type.
      event.type ??= name;
      await turn.sources.readEvent(event, eventTypes);
    }
    const replacement = await filter.event(event);
    if (filter.isOver()) await turn.finish();
    const text = replacement ? format(replacement) : formatEvent(event, nameOf(event), data);
    return text && id !== undefined ? `id: ${id}\n${text}` : text;
  }

  /** Events, and the comments with which an upstream keeps a quiet connection open. */
  const received: (EventSourceMessage | string)[] = [];
  const parser = createParser({
    onEvent: (event) => received.push(event),
    onComment: (comment) => received.push(`: ${comment}\n\n`),
  });
  let sentAt = performance.now();

  async function* feed(chunk: string): AsyncGenerator<string> {
    parser.feed(chunk);
    let text = '';
    try {
      for (const event of received.splice(0)) {
        // The next event may begin a wait, and what is ready must not be kept back by it.
        if (turn.canWait && text !== '') {
          const ready = text;
          text = '';
          yield ready;
        }
        text += typeof event === 'string' ? event : await check(event);
      }
    } finally {
      // Events that were checked before an error are still sent.
      if (text !== '' || performance.now() - sentAt > KEEP_ALIVE_MS) {
        sentAt = performance.now();
        yield text || KEEP_ALIVE;
      }
    }
  }

  const decoder = new StringDecoder('utf8');
  for await (const chunk of body) yield* feed(decoder.write(chunk));
  try {
    // The last event may lack its blank line.
    yield* feed('\n\n');
  } catch {
    throw truncatedReply();
  }
  if (!isDone) yield await finish(false);
}

/** Once a stream has begun, an error can only be reported as its last event. */
async function* withErrorEvent(body: AsyncIterable<Buffer>, client: ServerResponse, options: RelayOptions) {
  try {
    yield* checkEvents(body, options);
  } catch (cause) {
    if (client.destroyed) return;
    const httpError = HttpError.from(blameUpstream(cause));
    // Only the messages about the upstream are known to quote nothing.
    const isFromUpstream = httpError.code.startsWith('upstream_');
    options.service.log(isFromUpstream ? httpError.shortMessage : `A stream failed: ${errorForLog(cause)}`);
    const { type, error } = httpError.toJSON();
    const event = { type, error, code: error.code, message: error.message, param: null, sequence_number: 0 };
    yield formatEvent(event, options.endpoint.eventTypes && 'error');
  }
}

/** Checks a complete reply, and returns the original bytes if nothing had to change. */
async function checkBody(body: Buffer, { checker, turn }: RelayOptions): Promise<Buffer> {
  const reply = parseReply(body.toString(), 'it');
  // Some servers report an error with status 200.
  const isOnlyError = Boolean(reply.error) && !reply.choices && !reply.content && !reply.output;
  if (!isOnlyError)
    await checker.checkReply(reply, turn).catch((error) => Promise.reject(blameUpstream(error)));
  turn.reportHeldCalls(reply);
  await turn.finish();
  return turn.isChanged ? Buffer.from(stringifyExactJson(reply)) : body;
}

export async function relayUnchecked({ status, headers, body }: UpstreamReply, client: ServerResponse) {
  // If either side fails, the pipeline closes the client's connection, and there is nobody left to tell.
  await pipeline(body, client.writeHead(status, headers)).catch(() => {});
}

/** Checks a model's reply on its way to the client. An upstream's own error passes unchanged. */
export async function relayReply(reply: UpstreamReply, client: ServerResponse, options: RelayOptions) {
  const { status, headers } = reply;
  // A client would follow a redirect by itself, and get its reply with no guard in between.
  if (status >= 300 && status < 400) throw invalidReply('it is a redirect');
  const type = headers['content-type'] ?? '';
  const isStream = type.includes('event-stream') || (options.wantsStream && !/json|html/.test(type));
  if (status >= 400 || !isStream) {
    const received = await readResponseBody(reply.body, Number.POSITIVE_INFINITY);
    const body = status >= 400 ? received : await checkBody(received, options);
    client.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
    return;
  }
  // Corking sends the headers together with any events that are already here, which saves the client a read.
  // It is the socket that is corked, because from Node 22 on a response that ends while corked loses its body.
  const { socket } = client;
  socket?.cork();
  client.writeHead(status, headers).flushHeaders();
  setImmediate(() => socket?.uncork());
  const { turn } = options;
  // The rest of the reply is read during a wait, or the upstream's connection would time out.
  const body = turn.canWait ? Readable.from(reply.body, { highWaterMark: READ_AHEAD_CHUNKS }) : reply.body;
  const keepAlive = turn.canWait
    ? setInterval(() => turn.isWaiting && client.write(KEEP_ALIVE), KEEP_ALIVE_MS)
    : undefined;
  await pipeline(withErrorEvent(body, client, options), client).catch(() => {});
  clearInterval(keepAlive);
}
