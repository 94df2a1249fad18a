import http from 'node:http';
import https from 'node:https';
import { tooManyValues } from '../util/files/index.ts';

const LARGEST_REPLY = 64_000_000;

/**
 * The part of `fetch` that a provider uses. Node's own gives up on a reply after five minutes, which a local
 * model can need, and costs about three times the processor time.
 */
export const postOverHttp: typeof fetch = (input, init = {}) =>
  new Promise((resolve, reject) => {
    const url = String(input);
    const options = {
      method: 'POST',
      headers: init.headers as Record<string, string>,
      signal: init.signal ?? undefined,
    };
    const request = (url.startsWith('https:') ? https : http).request(url, options, (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('error', reject);
      response.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > LARGEST_REPLY) request.destroy(new Error('the reply is larger than 64 MB'));
        else chunks.push(chunk);
      });
      response.on('end', () => {
        const { statusCode: status, headers } = response;
        try {
          const body = size > 0 ? Buffer.concat(chunks) : null;
          const excess = body && tooManyValues(body.toString('latin1'));
          if (excess) throw new Error(`the reply has ${excess}`);
          resolve(new Response(body, { status, headers: headers as Record<string, string> }));
        } catch (error) {
          reject(error);
        }
      });
    });
    request.on('error', reject).end(init.body as string);
  });
