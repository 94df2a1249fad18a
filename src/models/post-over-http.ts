import { tooManyValues } from '../util/files/index.ts';
import { readResponseBody, sendRequest } from '../util/http/index.ts';

const MAX_REPLY_BYTES = 64e6;

/** The part of `fetch` that an AI SDK provider uses, on Mantlet's HTTP client and with limits on the reply's size. */
export const postOverHttp: typeof fetch = async (url, init = {}) => {
  const response = await sendRequest(new URL(String(url)), {
    method: 'POST',
    headers: init.headers as Record<string, string>,
    body: init.body as string,
    signal: init.signal ?? undefined,
  });
  const body = await readResponseBody(response, MAX_REPLY_BYTES);
  const excess = tooManyValues(body.toString('latin1'));
  if (excess) throw new Error(`the reply has ${excess}`);
  return new Response(body.length > 0 ? body : null, {
    status: response.statusCode,
    headers: response.headers as Record<string, string>,
  });
};
