import type { ServerResponse } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { tooManyValues } from '../../util/files/index.ts';
import { isRecord, parseWire, stringifyWire } from '../../util/index.ts';
import type { Node } from '../message-formats/index.ts';
import type { StreamFilter } from './endpoints/endpoint.ts';
import type { Turn } from './turn.ts';
import { brokenOff, garbled } from './upstream.ts';

/** While a long call is being held back, the client is shown that the line is alive. */
const LONGEST_QUIET = 5000;

export function formatEvent(event: Node, name: unknown, data = stringifyWire(event)): string {
  const named = name === undefined ? '' : `event: ${String(name).replace(/[\r\n]/g, '')}\n`;
  return `${named}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

/** Waits for a slow client, so that a stream's memory stays flat. */
export function send(client: ServerResponse, data: string | Buffer): Promise<void> | undefined {
  if (client.write(data) || client.destroyed) return undefined;
  return new Promise((resolve) => {
    const done = (): void => {
      client.off('drain', done).off('close', done);
      resolve();
    };
    client.on('drain', done).on('close', done);
  });
}

interface StreamOptions {
  filter: StreamFilter;
  namesEvents: boolean;
  turn: Pick<Turn, 'sources' | 'finish'>;
}

/** Passes server-sent events through a filter. Nothing that the filter has not seen reaches the client. */
export async function relayStream(
  body: AsyncIterable<Buffer>,
  client: ServerResponse,
  { filter, namesEvents, turn }: StreamOptions,
): Promise<void> {
  /** The upstream's name for its latest event. Where events are named by type, the type that was checked wins. */
  let given: string | undefined;
  const nameOf = ({ type }: Node): unknown => (namesEvents && given !== undefined ? type : given);
  const format = (events: Node[]): string =>
    events.map((event) => formatEvent(event, nameOf(event))).join('');
  let isDone = false;

  async function finish(hasSaidDone: boolean): Promise<string> {
    isDone = true;
    const last = await filter.end(hasSaidDone);
    if (!last) throw brokenOff();
    await turn.finish();
    return format(last);
  }

  async function check({ event: name, id, data }: EventSourceMessage): Promise<string> {
    if (isDone || data === '') return '';
    if (data.trim() === '[DONE]') return `${await finish(true)}data: [DONE]\n\n`;
    const excess = tooManyValues(data);
    if (excess) throw garbled(`an event has ${excess}`);
    const event = parseWire(data);
    if (!isRecord(event)) throw garbled('an event is not a JSON object');
    // Clients go by the event's name where its data has no type.
    if (namesEvents) event.type ??= name;
    given = name;
    if (namesEvents) await turn.sources.readEvent(event);
    const replacement = await filter.event(event);
    if (filter.isOver()) await turn.finish();
    const out = replacement ? format(replacement) : formatEvent(event, nameOf(event), data);
    return out && id !== undefined ? `id: ${id}\n${out}` : out;
  }

  /** Events, and comments, by which an upstream keeps a quiet line open. */
  const arrived: (EventSourceMessage | string)[] = [];
  const parser = createParser({
    onEvent: (event) => arrived.push(event),
    onComment: (comment) => arrived.push(`: ${comment}\n\n`),
  });
  const decoder = new StringDecoder('utf8');
  let sentAt = performance.now();

  async function feed(text: string): Promise<void> {
    parser.feed(text);
    let out = '';
    try {
      for (const event of arrived.splice(0)) out += typeof event === 'string' ? event : await check(event);
    } finally {
      // What was checked before a fault still goes out.
      if (out === '' && performance.now() - sentAt > LONGEST_QUIET) out = ': waiting\n\n';
      if (out !== '') {
        sentAt = performance.now();
        await send(client, out);
      }
    }
  }

  for await (const chunk of body) await feed(decoder.write(chunk));
  // A last event may lack its blank line.
  await feed('\n\n').catch(() => Promise.reject(brokenOff()));
  if (!isDone) await send(client, await finish(false));
}
