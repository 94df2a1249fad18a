import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { abbreviate, messageOf } from '../../util/index.ts';
import { locate, placeOf, type Reach } from './address-policy.ts';
import { networkError, SourceError } from './errors.ts';

const MOST_REDIRECTS = 5;
const FORM_TYPE = { 'content-type': 'application/x-www-form-urlencoded' };

export interface GetOptions {
  /** `allowPrivate` also allows plain HTTP. */
  reach: Reach;
  /** Ends the request, and the reading of its body. */
  signal: AbortSignal;
  method?: 'GET' | 'HEAD';
  headers?: Record<string, string>;
  /** Makes it a POST of this form. It holds a login, so it follows no redirect to another origin. */
  form?: URLSearchParams;
}

async function getOnce(url: URL, options: GetOptions): Promise<IncomingMessage> {
  const { reach, signal, method, headers, form } = options;
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && reach.allowPrivate))
    throw new SourceError(`${abbreviate(url.protocol + url.host, 100)} is not an HTTPS address`, true);
  const place = placeOf(url);
  const request = (url.protocol === 'https:' ? https : http).request({
    ...(await locate(reach, place)),
    servername: isIP(place.host) ? '' : place.host,
    path: url.pathname + url.search,
    headers: { 'user-agent': 'mantlet', ...headers, ...(form && FORM_TYPE), host: url.host },
    agent: false,
    method: form ? 'POST' : method,
    signal,
  });
  try {
    return (await once(request.on('error', () => {}).end(form?.toString()), 'response', { signal }))[0];
  } catch (error) {
    const cause = signal.aborted ? 'too slow' : ((error as NodeJS.ErrnoException).code ?? messageOf(error));
    throw networkError(`${url.host} did not answer`, cause);
  }
}

/** Requests an address that a stranger gave. The scheme and the address are checked anew after each redirect. */
export async function guardedGet(
  start: URL,
  options: GetOptions,
): Promise<IncomingMessage & { url: string }> {
  const { authorization: _authorization, ...anonymous } = options.headers ?? {};
  let url = start;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const headers = url.origin === start.origin ? options.headers : anonymous;
    const response = await getOnce(url, { ...options, headers });
    const { location } = response.headers;
    if (![301, 302, 303, 307, 308].includes(response.statusCode ?? 0) || !location)
      return Object.assign(response, { url: url.href });
    response.destroy();
    const next = URL.parse(location, url.href);
    if (!next) throw new SourceError(`${url.host} redirects to something that is not an address`, true);
    if (options.form && next.origin !== start.origin)
      throw new SourceError(`${start.host} redirects its login to another host`, true);
    url = next;
  }
  throw new SourceError(`${start.host} redirects more than ${MOST_REDIRECTS} times`, true);
}

/** `chunks` keeps what had arrived, if it throws. */
export async function readAtMost(
  response: IncomingMessage,
  mostBytes: number,
  chunks: Buffer[] = [],
): Promise<Buffer> {
  let size = 0;
  try {
    for await (const chunk of response) {
      size += chunk.length;
      chunks.push(chunk);
      if (size > mostBytes) break;
    }
  } catch {
    throw new SourceError('the body was cut off, or came too slowly');
  }
  if (size > mostBytes) throw new SourceError(`the body is over ${mostBytes / 1000} kB`, true);
  return Buffer.concat(chunks);
}
