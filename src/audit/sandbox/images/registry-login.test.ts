import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, it, vi } from 'vitest';
import { serveOnLoopback } from '../../../../test/audit/support/servers.ts';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { SandboxError } from '../errors.ts';
import { registryClient } from './registry-client.ts';
import { registryLogin } from './registry-login.ts';

const BASIC = btoa('user:secret');
const imageAt = (registry: string) => ({ registry, repository: 'team/agent', version: ':1' });

const HELPER = `#!/bin/sh
case "$(cat)" in
  token.example) echo '{"Username": "<token>", "Secret": "refresh"}' ;;
  password.example|https://index.docker.io/v1/) echo '{"Username": "user", "Secret": "secret"}' ;;
  *) echo 'credentials not found in native keychain'; exit 1 ;;
esac`;

afterEach(() => void vi.unstubAllEnvs());

function loginFor(registry: string, config: object | string, engine: 'docker' | 'podman' = 'docker') {
  const folder = scratchFolder({ 'config.json': config, 'docker-credential-mock': HELPER });
  chmodSync(join(folder, 'docker-credential-mock'), 0o755);
  vi.stubEnv('DOCKER_CONFIG', folder);
  vi.stubEnv('REGISTRY_AUTH_FILE', join(folder, 'config.json'));
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  return registryLogin(engine, imageAt(registry));
}

it.each([
  ['a.example', { auths: { 'a.example': { username: 'user', password: 'secret' } } }, { basic: BASIC }],
  ['a.example', { auths: { 'https://a.example/v2/': { auth: BASIC } } }, { basic: BASIC }],
  [
    'a.example',
    { auths: { 'a.example.test': { auth: BASIC }, 'a.example:5000': { auth: BASIC } } },
    undefined,
  ],
  ['docker.io', { auths: { 'https://index.docker.io/v1/': { auth: BASIC } } }, { basic: BASIC }],
  ['docker.io', { credsStore: 'mock' }, { basic: BASIC }],
  [
    'password.example',
    { credHelpers: { 'password.example': 'mock' }, credsStore: 'absent' },
    { basic: BASIC },
  ],
  ['token.example', { credsStore: 'mock' }, { identityToken: 'refresh' }],
  ['a.example', { credsStore: 'mock' }, undefined],
])('finds the login for %s in %j', (registry, config, login) => {
  expect(loginFor(registry, config)).toEqual(login);
});

it("takes the most specific of Podman's namespaces", () => {
  const auths = {
    'a.example': { auth: 'x' },
    'a.example/team': { auth: BASIC },
    'a.example/team/a': { auth: 'x' },
  };
  expect(loginFor('a.example', { auths }, 'podman')).toEqual({ basic: BASIC });
});

it.each([{ credsStore: 'absent' }, '{"auths": '])(
  "does not blame an image for the operator's %j",
  (config) => {
    expect(() => loginFor('a.example', config)).toThrow(SandboxError);
  },
);

async function readManifest(entry: object, tokenPath = '/token') {
  const other = await serveOnLoopback((_request, response) => response.end('{"token": "pass"}'));
  const asked = [];
  const { address, origin } = await serveOnLoopback(async (request, response) => {
    const { method, url, headers } = request;
    const challenge = `Basic realm="old", Bearer realm="${origin}${tokenPath}",service=registry`;
    if (url.startsWith('/v2/'))
      return response
        .writeHead(headers.authorization === 'Bearer pass' ? 200 : 401, { 'www-authenticate': challenge })
        .end();
    const fields = new URLSearchParams(method === 'POST' ? await text(request) : url.split('?')[1]);
    asked.push({ method, authorization: headers.authorization, ...Object.fromEntries(fields) });
    if (url === '/moved') response.writeHead(307, { location: other.origin });
    if (url === '/get-only') response.writeHead(404);
    response.end('{"access_token": "pass"}');
  });
  const login = loginFor(address, { auths: { [address]: entry } });
  const client = registryClient(imageAt(address), {
    policy: { allowPrivate: true },
    signal: new AbortController().signal,
    login,
  });
  const { statusCode } = await client('GET', 'manifests/1', '*/*');
  return { statusCode, asked };
}

const QUERY = { service: 'registry', scope: 'repository:team/agent:pull' };
const OAUTH = {
  method: 'POST',
  ...QUERY,
  grant_type: 'refresh_token',
  refresh_token: 'refresh',
  client_id: 'mantlet',
};
const GET = { method: 'GET', ...QUERY, authorization: `Basic ${BASIC}` };

it.each([
  [{ auth: btoa('user:'), identitytoken: 'refresh' }, '/token', [OAUTH]],
  [{ auth: BASIC, identitytoken: 'refresh' }, '/get-only', [OAUTH, GET]],
  [{ auth: BASIC }, '/token', [GET]],
  [{ registrytoken: 'pass' }, '/token', []],
])('logs in with %j at %s', async (entry, tokenPath, asked) => {
  expect(await readManifest(entry, tokenPath)).toEqual({ statusCode: 200, asked });
});

it('sends an identity token to no host that the token server redirects to', async () => {
  await expect(readManifest({ identitytoken: 'refresh' }, '/moved')).rejects.toThrow('to another host');
});
