import { EventEmitter } from 'node:events';
import https from 'node:https';
import { Readable } from 'node:stream';
import { expect, it, onTestFinished, vi } from 'vitest';
import { resolveAddress } from './address-policy.ts';
import { getUntrustedUrl } from './download.ts';
import { DownloadError, SandboxError } from './errors.ts';
import { registryClient } from './images/registry-client.ts';
import { startRelay } from './images/registry-relay.ts';

// Nothing here connects to these addresses: the resolver and the HTTPS client are fakes.

const PUBLIC = '11.0.0.1';
const ADDRESSES = { 'public.example': [PUBLIC], 'other.example': [PUBLIC], 'internal.example': ['10.0.0.5'] };
const policy = { resolve: async (name) => ADDRESSES[name] };
const { signal } = new AbortController();

function fakeHttps(answer) {
  const requests = [];
  const spy = vi.spyOn(https, 'request').mockImplementation((_url, options) => {
    const { status = 200, headers = {}, body = '' } = answer(options, requests.push(options));
    const request = new EventEmitter();
    setImmediate(() =>
      request.emit(
        'response',
        Object.assign(Readable.from([Buffer.from(body)]), { statusCode: status, headers }),
      ),
    );
    return Object.assign(request, { end: () => request });
  });
  onTestFinished(() => spy.mockRestore());
  return requests;
}

it.each([
  '127.0.0.1',
  '0.0.0.0',
  '10.0.0.1',
  '100.64.0.1',
  '169.254.0.9',
  '172.16.0.1',
  '192.168.0.1',
  '224.0.0.1',
  '::',
  '::1',
  '::a00:1',
  'fe80::1',
  'fd00::1',
  '::ffff:10.0.0.1',
  '64:ff9b::a00:1',
  '2002:a00:1::',
])('refuses a name that also resolves to %s, unless the operator allows it', async (address) => {
  const resolve = async () => [PUBLIC, address];
  const server = { host: 'a.example', port: 443 };
  await expect(resolveAddress({ resolve }, server)).rejects.toThrow('not public');
  expect(await resolveAddress({ resolve, allowPrivate: true }, server)).toEqual({ host: PUBLIC, port: 443 });
});

it.each([
  ['https://internal.example/', 'not public'],
  ['https://[::ffff:10.0.0.5]/', 'not public'],
  ['http://public.example/', 'not an HTTPS address'],
  ['file:///manifest.json', 'not an HTTPS address'],
])('does not follow a redirect to %s', async (location, problem) => {
  const requests = fakeHttps(() => ({ status: 302, headers: { location } }));
  await expect(getUntrustedUrl(new URL('https://public.example/'), { policy, signal })).rejects.toThrow(
    problem,
  );
  expect(requests).toMatchObject([{ hostname: PUBLIC, servername: 'public.example' }]);
});

it('looks a name up again for each redirect, and follows only a few', async () => {
  const requests = fakeHttps(() => ({ status: 307, headers: { location: '/again' } }));
  const start = new URL('https://public.example/');
  const answers = [[PUBLIC], ['10.0.0.5']];
  await expect(
    getUntrustedUrl(start, { policy: { resolve: async () => answers.shift() }, signal }),
  ).rejects.toThrow('not public');
  expect(requests).toHaveLength(1);
  await expect(getUntrustedUrl(start, { policy, signal })).rejects.toThrow('more than 5 times');
});

async function pullThroughRelay(path) {
  const image = { registry: 'public.example', repository: 'team/agent', version: ':1' };
  const relay = await startRelay(
    registryClient(image, { policy, signal, login: { basic: 'bG9naW4=' } }),
    'alias',
    1,
  );
  await fetch(`http://${relay.address}/v2/alias/${path}`)
    .then((response) => response.arrayBuffer())
    .catch(() => {});
  relay.close();
  return relay.error?.message;
}

it.each([
  ['blobs/sha256:0', { status: 307, headers: { location: 'https://internal.example/layer' } }, 'not public'],
  [
    'manifests/1',
    { status: 401, headers: { 'www-authenticate': 'Bearer realm="https://internal.example/token"' } },
    'not public',
  ],
  [
    'manifests/1',
    { body: '{"layers":[{"URLſ":["https://internal.example/layer"]}]}' },
    'outside its registry',
  ],
  [
    'manifests/1',
    { body: '{"layers":[{"urls":["https://internal.example"]}],"layers":[{}]}' },
    'outside its registry',
  ],
  ['blobs/sha256:0', { body: 'x'.repeat(1_000_001) }, 'over 1 MB'],
])('applies the same rules to a registry: %s, case %#', async (path, answer, problem) => {
  const requests = fakeHttps(() => answer);
  expect(await pullThroughRelay(path)).toContain(problem);
  expect(requests).toHaveLength(1);
});

it("gives a registry's login to no host that it redirects to", async () => {
  const requests = fakeHttps(({ servername }) =>
    servername === 'public.example'
      ? { status: 307, headers: { location: 'https://other.example/' } }
      : { status: 401, headers: { 'www-authenticate': 'Bearer realm="https://other.example/token"' } },
  );
  expect(await pullThroughRelay('blobs/sha256:0')).toContain('401');
  expect(JSON.stringify(requests.map(({ headers }) => headers))).not.toContain('bG9naW4=');
});

it.each([
  ['ENOTFOUND', DownloadError],
  ['EAI_AGAIN', SandboxError],
])('blames a name only if it is known not to exist: %s', async (code, kind) => {
  const resolve = () => Promise.reject(Object.assign(new Error(), { code }));
  await expect(resolveAddress({ resolve }, { host: 'public.example', port: 443 })).rejects.toBeInstanceOf(
    kind,
  );
});
