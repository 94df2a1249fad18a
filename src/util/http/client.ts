import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';

// Mantlet's HTTP client. Node's `fetch` gives up on a response after five minutes, which a local model can need,
// cannot connect to a Unix socket or to an address that was checked beforehand, and takes three times the CPU time.

export class IdleTimeoutError extends Error {}

export class BodyTooLargeError extends Error {}

interface HttpRequestOptions extends Omit<RequestOptions, 'timeout'> {
  body?: string | Buffer | Buffer[];
  /** How long the server may send nothing, before or during its response. Then it is an `IdleTimeoutError`. */
  idleTimeoutMs?: number;
}

/**
 * Sends one request, and resolves when the response's headers have arrived, whatever its status. It never retries
 * and never follows a redirect, which could carry a credential to another host. Read the response or destroy it.
 */
export function sendRequest(
  url: URL,
  { body, idleTimeoutMs, ...options }: HttpRequestOptions = {},
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const { request: open } = url.protocol === 'https:' ? https : http;
    const request = open(url, { ...options, timeout: idleTimeoutMs });
    let response: IncomingMessage | undefined;
    request.on('error', reject).on('response', (message) => {
      response = message;
      resolve(message);
    });
    if (idleTimeoutMs !== undefined) {
      request.on('timeout', () =>
        (response ?? request).destroy(new IdleTimeoutError(`no data for ${idleTimeoutMs / 1000} s`)),
      );
    }
    if (Array.isArray(body)) for (const chunk of body) request.write(chunk);
    request.end(Array.isArray(body) ? undefined : body);
  });
}

/** Passes a body on as it arrives, and throws a `BodyTooLargeError` once it has passed `maxBytes`. */
export async function* limitBody<Chunk extends Uint8Array>(body: AsyncIterable<Chunk>, maxBytes: number) {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) {
      const limit = maxBytes < 1e6 ? `${maxBytes / 1e3} kB` : `${maxBytes / 1e6} MB`;
      throw new BodyTooLargeError(`the body is larger than ${limit}`);
    }
    yield chunk;
  }
}

/** Reads a whole body of at most `maxBytes`. If it throws, `received` holds the chunks that had arrived. */
export async function readResponseBody(
  body: AsyncIterable<Uint8Array>,
  maxBytes: number,
  received: Uint8Array[] = [],
): Promise<Buffer<ArrayBuffer>> {
  for await (const chunk of limitBody(body, maxBytes)) received.push(chunk);
  return Buffer.concat(received);
}
