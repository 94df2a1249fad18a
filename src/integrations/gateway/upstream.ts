import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { watchUpstreamCall } from '../../monitoring/index.ts';
import {
  BodyTooLargeError,
  HttpError,
  IdleTimeoutError,
  limitBody,
  sendRequest,
} from '../../util/http/index.ts';
import { messageOf } from '../../util/index.ts';

const MAX_REPLY_BYTES = 128e6;

/** These headers describe one connection or one encoding of the body, or are meant for Mantlet alone. */
const LOCAL_HEADERS =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|(?:accept|content)-encoding|(?:x-)?mantlet-.*)$/;

function forwardedHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !LOCAL_HEADERS.test(name)));
}

export interface UpstreamReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Throws an `HttpError` that says what the upstream did wrong. */
  body: AsyncIterable<Buffer>;
}

export function invalidReply(problem: string): HttpError {
  const message = `Mantlet could not check the upstream's reply, and let no more of it through: ${problem}.`;
  return new HttpError(502, 'upstream_invalid', message, 'Check that --upstream is the base URL of a model.');
}

export function truncatedReply(): HttpError {
  const message = 'The upstream broke off its reply. No unfinished call was let through.';
  return new HttpError(502, 'upstream_closed', message, 'Try again.');
}

function decompressed(response: IncomingMessage): AsyncIterable<Buffer> {
  const encoding = response.headers['content-encoding'] ?? 'identity';
  if (encoding === 'identity') return response;
  if (!/^(?:gzip|deflate|br)$/.test(encoding)) throw invalidReply('it uses an unknown compression');
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => undefined);
}

/** Returns a function that forwards a client's request. Its `path` is what follows `/v1`. */
export function createUpstream(baseUrl: string, timeoutSeconds: number) {
  const base = new URL(baseUrl);
  const root = base.pathname.replace(/\/+$/, '') || '/v1';

  function timedOut(): HttpError {
    const message = `The upstream was silent for ${timeoutSeconds} seconds.`;
    return new HttpError(504, 'upstream_timeout', message, 'Try again, or raise --timeout.');
  }

  function throwUnreachable(error: NodeJS.ErrnoException): never {
    if (error instanceof IdleTimeoutError) throw timedOut();
    const message = `The upstream at ${base.origin} gave no reply (${error.code ?? messageOf(error)}).`;
    const hint = 'Check that it is running, and that --upstream is right.';
    throw new HttpError(502, 'upstream_unreachable', message, hint);
  }

  async function* bodyOf(response: IncomingMessage): AsyncGenerator<Buffer> {
    try {
      yield* limitBody(decompressed(response), MAX_REPLY_BYTES);
    } catch (error) {
      if (error instanceof HttpError) throw error;
      if (error instanceof BodyTooLargeError) throw invalidReply(error.message);
      throw error instanceof IdleTimeoutError ? timedOut() : truncatedReply();
    }
  }

  return async (
    { method, headers }: Pick<IncomingMessage, 'method' | 'headers'>,
    path: string,
    body: Buffer,
    signal: AbortSignal | undefined,
  ): Promise<UpstreamReply> => {
    const query = base.search && `${path.includes('?') ? '&' : '?'}${base.search.slice(1)}`;
    const length = body.length > 0 || method === 'POST' ? { 'content-length': body.length } : {};
    const response = await watchUpstreamCall(base, method ?? 'GET', (trace) =>
      sendRequest(base, {
        method,
        path: root + path + query,
        headers: { ...forwardedHeaders(headers), 'accept-encoding': 'identity', ...length, ...trace },
        body,
        signal,
        idleTimeoutMs: timeoutSeconds * 1000,
      }),
    ).catch(throwUnreachable);
    const status = response.statusCode ?? 502;
    return { status, headers: forwardedHeaders(response.headers), body: bodyOf(response) };
  };
}
