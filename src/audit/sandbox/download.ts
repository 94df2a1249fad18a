import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { BodyTooLargeError, readResponseBody, sendRequest } from '../../util/http/index.ts';
import { abbreviate, messageOf } from '../../util/index.ts';
import { type AddressPolicy, hostAndPortOf, resolveAddress } from './address-policy.ts';
import { DownloadError, networkError } from './errors.ts';

const MAX_REDIRECTS = 5;
const FORM_TYPE = { 'content-type': 'application/x-www-form-urlencoded' };

export interface UrlGetOptions {
  /** Its `allowPrivate` also allows plain HTTP. */
  policy: AddressPolicy;
  /** Aborts the request, and the reading of its body. */
  signal: AbortSignal;
  method?: 'GET' | 'HEAD';
  headers?: Record<string, string>;
  /** Sends a POST of this form instead. It holds credentials, so a redirect to another origin is an error. */
  form?: URLSearchParams;
}

async function requestOnce(url: URL, { policy, signal, method, headers, form }: UrlGetOptions) {
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && policy.allowPrivate))
    throw new DownloadError(`${abbreviate(url.protocol + url.host, 100)} is not an HTTPS address`, true);
  const server = hostAndPortOf(url);
  const checked = await resolveAddress(policy, server);
  return sendRequest(url, {
    // This must be `hostname`: Node prefers the URL's own name to a `host` option, and would look it up again.
    hostname: checked.host,
    port: checked.port,
    servername: isIP(server.host) ? '' : server.host,
    method: form ? 'POST' : method,
    headers: { 'user-agent': 'mantlet', ...headers, ...(form && FORM_TYPE), host: url.host },
    body: form?.toString(),
    auth: null,
    agent: false,
    signal,
  }).catch((error) => {
    const cause = signal.aborted ? 'too slow' : (error.code ?? messageOf(error));
    throw networkError(`${url.host} did not answer`, cause);
  });
}

/** Requests a URL that an agent's developer chose. The scheme and the address are checked after every redirect. */
export async function getUntrustedUrl(start: URL, options: UrlGetOptions) {
  const { authorization: _authorization, ...anonymous } = options.headers ?? {};
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers = url.origin === start.origin ? options.headers : anonymous;
    const response = await requestOnce(url, { ...options, headers });
    const { location } = response.headers;
    if (![301, 302, 303, 307, 308].includes(response.statusCode ?? 0) || !location)
      return Object.assign(response, { url: url.href });
    response.destroy();
    const next = URL.parse(location, url.href);
    if (!next) throw new DownloadError(`${url.host} redirects to an invalid URL`, true);
    if (options.form && next.origin !== start.origin)
      throw new DownloadError(`${start.host} redirects its login to another host`, true);
    url = next;
  }
  throw new DownloadError(`${start.host} redirects more than ${MAX_REDIRECTS} times`, true);
}

/** If this throws, `received` holds the chunks that had arrived. */
export function readDownload(response: IncomingMessage, maxBytes: number, received?: Buffer[]) {
  return readResponseBody(response, maxBytes, received).catch((error) => {
    if (error instanceof BodyTooLargeError) throw new DownloadError(error.message, true);
    throw new DownloadError('the body was cut off, or came too slowly');
  });
}
