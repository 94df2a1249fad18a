import type { IncomingMessage } from 'node:http';
import { HttpError } from './http-error.ts';

const MAX_DISCARDED_BYTES = 200e6;

const bodies = new WeakMap<IncomingMessage, Promise<Buffer[]>>();

/** Past the limit the rest is read and discarded, since most clients read no response until they have sent it all. */
function readChunks(request: IncomingMessage, megabytes: number): Promise<Buffer[]> {
  const maxBytes = megabytes * 1e6;
  return new Promise((resolve, reject) => {
    const rejectAsTooLarge = (): void => {
      const message = `The request is larger than ${megabytes} MB.`;
      reject(new HttpError(413, 'request_too_large', message, 'Send less, or raise --max-body.'));
    };
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else chunks.length = 0;
      if (size > maxBytes + MAX_DISCARDED_BYTES) rejectAsTooLarge();
    });
    request.on('end', () => (size > maxBytes ? rejectAsTooLarge() : resolve(chunks)));
    request.on('error', () => reject(new HttpError(400, 'request_cut_off', 'The request was cut off.')));
  });
}

/** The body in the pieces in which it came, since joining a large one takes long. It can be read again. */
export function readRequestChunks(request: IncomingMessage, megabytes: number): Promise<Buffer[]> {
  const body = bodies.get(request) ?? readChunks(request, megabytes);
  bodies.set(request, body);
  return body;
}

export async function readRequestBody(request: IncomingMessage, megabytes: number): Promise<Buffer> {
  return Buffer.concat(await readRequestChunks(request, megabytes));
}

/** Makes a compressed request look as if it had come as `body`. */
export function setDecompressedBody(request: IncomingMessage, body: Buffer): void {
  delete request.headers['content-encoding'];
  bodies.set(request, Promise.resolve([body]));
}
