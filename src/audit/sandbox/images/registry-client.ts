import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { parseJson } from '../../../util/index.ts';
import { type GetOptions, guardedGet, readAtMost } from '../download.ts';
import { SourceError } from '../errors.ts';
import { type ImageReference, isOnLoopback } from './reference.ts';
import type { RegistryLogin } from './registry-login.ts';

const tokenSchema = z.object({ token: z.string().nullish(), access_token: z.string().nullish() });

/** Reads a path under a repository, such as `manifests/latest`. */
export type RegistryClient = (
  path: string,
  request: { method: 'GET' | 'HEAD'; accept: string },
) => Promise<IncomingMessage>;

export function registryClient(
  image: ImageReference,
  { login = {}, ...options }: Pick<GetOptions, 'reach' | 'signal'> & { login?: RegistryLogin },
): RegistryClient {
  const host = image.registry === 'docker.io' ? 'registry-1.docker.io' : image.registry;
  const scheme = isOnLoopback(image) && options.reach.allowPrivate ? 'http' : 'https';
  const basic: Record<string, string> = login.basic ? { authorization: `Basic ${login.basic}` } : {};
  let credentials: Record<string, string> = {};

  async function requestToken(realm: URL, query: Record<string, string>): Promise<IncomingMessage> {
    if (login.identityToken) {
      const grant = { grant_type: 'refresh_token', refresh_token: login.identityToken, client_id: 'mantlet' };
      const response = await guardedGet(realm, {
        ...options,
        form: new URLSearchParams({ ...query, ...grant }),
      });
      // Not every token server has OAuth.
      if (response.statusCode !== 404 && response.statusCode !== 405) return response;
      response.destroy();
    }
    for (const [name, value] of Object.entries(query)) realm.searchParams.set(name, value);
    return guardedGet(realm, { ...options, headers: basic });
  }

  async function answer(challenges: string): Promise<Record<string, string>> {
    if (login.registryToken) return { authorization: `Bearer ${login.registryToken}` };
    const [, challenge] = /(?:^|,\s*)bearer (.*)/i.exec(challenges) ?? [];
    if (challenge === undefined) return basic;
    const field = (name: string): string => {
      const [, quoted, bare] = new RegExp(`\\b${name}=(?:"([^"]*)"|([^,\\s]*))`, 'i').exec(challenge) ?? [];
      return quoted ?? bare ?? '';
    };
    const [realm, service] = [URL.parse(field('realm')), field('service')];
    if (!realm) throw new SourceError(`${host} names no place to log in`);
    const query = { ...(service && { service }), scope: `repository:${image.repository}:pull` };
    const body = parseJson(String(await readAtMost(await requestToken(realm, query), 1e5)));
    const { token, access_token } = tokenSchema.safeParse(body.ok && body.value).data ?? {};
    if (!token && !access_token) throw new SourceError(`${host} denies access to ${image.repository}`);
    return { authorization: `Bearer ${token || access_token}` };
  }

  return async (path, { method, accept }) => {
    const url = new URL(`${scheme}://${host}/v2/${image.repository}/${path}`);
    const get = () => guardedGet(url, { ...options, method, headers: { accept, ...credentials } });
    const response = await get();
    // A host that it redirects to must not be able to ask for this registry's login.
    if (response.statusCode !== 401 || new URL(response.url).origin !== url.origin) return response;
    response.destroy();
    credentials = await answer(response.headers['www-authenticate'] ?? '');
    return get();
  };
}
