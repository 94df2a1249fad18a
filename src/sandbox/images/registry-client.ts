import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { parseJson } from '../../core/json.ts';
import { type GetOptions, guardedGet, readAtMost } from '../guarded-get.ts';
import { SourceError } from '../sandbox-error.ts';
import { type ImageReference, isOnLoopback } from './reference.ts';

const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** Reads a path under a repository, such as `manifests/latest`. */
export type RegistryClient = (
  path: string,
  request: { method: 'GET' | 'HEAD'; accept: string },
) => Promise<IncomingMessage>;

export function registryClient(
  image: ImageReference,
  { login, ...options }: Pick<GetOptions, 'reach' | 'signal'> & { login?: string },
): RegistryClient {
  const host = image.registry === 'docker.io' ? 'registry-1.docker.io' : image.registry;
  const scheme = isOnLoopback(image) && options.reach.allowPrivate ? 'http' : 'https';
  const basic: Record<string, string> = login ? { authorization: `Basic ${login}` } : {};
  let credentials: Record<string, string> = {};

  async function answer(challenge: string): Promise<Record<string, string>> {
    if (!/^bearer /i.test(challenge)) return basic;
    const field = (name: string): string =>
      new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1] ?? '';
    const realm = URL.parse(field('realm'));
    if (!realm) throw new SourceError(`${host} names no place to log in`);
    realm.searchParams.set('service', field('service'));
    realm.searchParams.set('scope', `repository:${image.repository}:pull`);
    const body = parseJson(
      String(await readAtMost(await guardedGet(realm, { ...options, headers: basic }), 1e5)),
    );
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
