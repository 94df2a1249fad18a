import type { IncomingMessage } from 'node:http';
import { Refusal } from './http-error.ts';

const MOST_DROPPED = 200e6;

/** Past the limit the rest is read and dropped, since most clients hear nothing until they have sent it all. */
export function readBody(request: IncomingMessage, megabytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= megabytes * 1e6) chunks.push(chunk);
      else chunks.length = 0;
      if (size > megabytes * 1e6 + MOST_DROPPED) reject(tooLarge(megabytes));
    });
    request.on('end', () =>
      size > megabytes * 1e6 ? reject(tooLarge(megabytes)) : resolve(Buffer.concat(chunks)),
    );
    request.on('error', () => reject(new Refusal(400, 'request_cut_off', 'The request was cut off.')));
  });
}

function tooLarge(megabytes: number): Refusal {
  return new Refusal(
    413,
    'request_too_large',
    `The request is larger than ${megabytes} MB.`,
    'Send less, or raise --max-body.',
  );
}
