import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { getUntrustedUrl, readDownload, type UrlGetOptions } from '../download.ts';
import { DownloadError } from '../errors.ts';
import { tryParseJson } from '../try-read.ts';
import { type ImageReference, isOnLoopback } from './reference.ts';
import type { RegistryLogin } from './registry-login.ts';

const tokenSchema = z.object({ token: z.string().nullish(), access_token: z.string().nullish() });

export type RegistryClient = ReturnType<typeof registryClient>;

/** Returns a function that requests a path in the image's repository, such as `manifests/latest`, and logs in if asked. */
export function registryClient(
  image: ImageReference,
  { login = {}, ...options }: UrlGetOptions & { login?: RegistryLogin },
) {
  const host = image.registry === 'docker.io' ? 'registry-1.docker.io' : image.registry;
  const scheme = isOnLoopback(image) && options.policy.allowPrivate ? 'http' : 'https';
  const basic: Record<string, string> = login.basic ? { authorization: `Basic ${login.basic}` } : {};
  let credentials: Record<string, string> = {};

  async function requestToken(realm: URL, query: Record<string, string>): Promise<IncomingMessage> {
    if (login.identityToken) {
      const grant = { grant_type: 'refresh_token', refresh_token: login.identityToken, client_id: 'mantlet' };
      const form = new URLSearchParams({ ...query, ...grant });
      const response = await getUntrustedUrl(realm, { ...options, form });
      // A token server without OAuth answers 404 or 405.
      if (response.statusCode !== 404 && response.statusCode !== 405) return response;
      response.destroy();
    }
    for (const [name, value] of Object.entries(query)) realm.searchParams.set(name, value);
    return getUntrustedUrl(realm, { ...options, headers: basic });
  }

  async function authenticate(challenges: string): Promise<Record<string, string>> {
    if (login.registryToken) return { authorization: `Bearer ${login.registryToken}` };
    const [, challenge] = /(?:^|,\s*)bearer (.*)/i.exec(challenges) ?? [];
    if (challenge === undefined) return basic;
    const field = (name: string): string => {
      const [, quoted, bare] = new RegExp(`\\b${name}=(?:"([^"]*)"|([^,\\s]*))`, 'i').exec(challenge) ?? [];
      return quoted ?? bare ?? '';
    };
    const [realm, service] = [URL.parse(field('realm')), field('service')];
    if (!realm) throw new DownloadError(`${host} asks for a login, but gives no URL for it`);
    const query = { ...(service && { service }), scope: `repository:${image.repository}:pull` };
    const body = await readDownload(await requestToken(realm, query), 1e5);
    const { token, access_token } = tryParseJson(tokenSchema, body.toString()) ?? {};
    if (!token && !access_token) throw new DownloadError(`${host} denies access to ${image.repository}`);
    return { authorization: `Bearer ${token || access_token}` };
  }

  return async (method: 'GET' | 'HEAD', path: string, accept: string) => {
    const url = new URL(`${scheme}://${host}/v2/${image.repository}/${path}`);
    const get = () => getUntrustedUrl(url, { ...options, method, headers: { accept, ...credentials } });
    const response = await get();
    // A host that the registry redirects to must not be able to ask for the registry's login.
    if (response.statusCode !== 401 || new URL(response.url).origin !== url.origin) return response;
    response.destroy();
    credentials = await authenticate(response.headers['www-authenticate'] ?? '');
    return get();
  };
}
