import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { Refusal } from '../../util/http/index.ts';
import { messageOf } from '../../util/index.ts';

const LARGEST_REPLY_MEGABYTES = 128;

/** These describe one connection or one encoding of the body, or are meant for Mantlet alone. */
const NOT_PASSED_ON =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|(?:accept|content)-encoding|(?:x-)?mantlet-.*)$/;

function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.test(name)));
}

export interface UpstreamReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Fails with a `Refusal` that says what the upstream did. */
  body: AsyncIterable<Buffer>;
}

export function garbled(problem: string): Refusal {
  return new Refusal(
    502,
    'upstream_invalid',
    `Mantlet could not check the upstream's reply, and let no more of it through: ${problem}.`,
    'Check that --upstream is the base URL of a model.',
  );
}

export function brokenOff(): Refusal {
  return new Refusal(
    502,
    'upstream_closed',
    'The upstream broke off its reply. No unfinished call was let through.',
    'Try again.',
  );
}

function decoded(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding'] ?? 'identity';
  if (encoding === 'identity') return response;
  if (!/^(?:gzip|deflate|br)$/.test(encoding))
    throw garbled('it is compressed in a way that was not asked for');
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => undefined);
}

/** Sends a client's request on. `path` is what follows `/v1`. The client's leaving ends it. */
export function createUpstream(baseUrl: string, timeoutSeconds: number) {
  const base = new URL(baseUrl);
  const root = base.pathname.replace(/\/+$/, '') || '/v1';
  const { request } = base.protocol === 'https:' ? https : http;

  return (
    client: Pick<IncomingMessage, 'method' | 'headers'>,
    path: string,
    body: Buffer,
    hangUp: (stop: () => void) => void,
  ): Promise<UpstreamReply> =>
    new Promise((resolve, reject) => {
      const query = base.search && `${path.includes('?') ? '&' : '?'}${base.search.slice(1)}`;
      const length = body.length > 0 || client.method === 'POST' ? { 'content-length': body.length } : {};
      const outgoing = request(base, {
        method: client.method,
        path: root + path + query,
        headers: { ...passedOn(client.headers), 'accept-encoding': 'identity', ...length },
      });
      let silence: Refusal | undefined;
      hangUp(() => outgoing.destroy());
      outgoing.setTimeout(timeoutSeconds * 1000, () => {
        silence = new Refusal(
          504,
          'upstream_timeout',
          `The upstream was silent for ${timeoutSeconds} seconds.`,
          'Try again, or raise --timeout.',
        );
        outgoing.destroy();
      });

      async function* chunksOf(response: IncomingMessage): AsyncGenerator<Buffer> {
        let size = 0;
        try {
          for await (const chunk of decoded(response)) {
            size += chunk.length;
            if (size > LARGEST_REPLY_MEGABYTES * 1e6)
              throw garbled(`it is larger than ${LARGEST_REPLY_MEGABYTES} MB`);
            yield chunk;
          }
        } catch (error) {
          throw error instanceof Refusal ? error : (silence ?? brokenOff());
        }
      }

      outgoing.on('response', (response) =>
        resolve({
          status: response.statusCode ?? 502,
          headers: passedOn(response.headers),
          body: chunksOf(response),
        }),
      );
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const problem = `The upstream at ${base.origin} gave no reply (${error.code ?? messageOf(error)}).`;
        reject(
          silence ??
            new Refusal(
              502,
              'upstream_unreachable',
              problem,
              'Check that it is running, and that --upstream is right.',
            ),
        );
      });
      outgoing.end(body);
    });
}
