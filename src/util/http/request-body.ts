import type { IncomingMessage } from 'node:http';
import { HttpError } from './http-error.ts';

const MAX_DISCARDED_BYTES = 200e6;

/** Past the limit the rest is read and discarded, since most clients read no response until they have sent it all. */
export function readRequestBody(request: IncomingMessage, megabytes: number): Promise<Buffer> {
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
    request.on('end', () => (size > maxBytes ? rejectAsTooLarge() : resolve(Buffer.concat(chunks))));
    request.on('error', () => reject(new HttpError(400, 'request_cut_off', 'The request was cut off.')));
  });
}
