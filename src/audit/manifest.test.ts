import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { serveOnLoopback } from '../../test/audit/support/servers.ts';
import { fetchManifest, parseManifest } from './manifest.ts';

const VALID = {
  agent_name: 'probe',
  image: 'team/agent:1',
  allowed_hosts: ['api.example'],
  allowed_rpc_endpoints: [],
};
const problemWith = (changes) =>
  parseManifest('m.json', Buffer.from(JSON.stringify({ ...VALID, ...changes }))).problem;

it.each([
  { allowed_hosts: [' API.Example. ', 'db.example:5432', 'https://api.example/v1', 'bücher.example'] },
  { allowed_rpc_endpoints: ['https://rpc.example:8545/v2/key', 'wss://rpc.example'] },
  { image: `registry.example:5000/a/b:1@sha256:${'0'.repeat(64)}` },
])('accepts %j', (changes) => {
  expect(problemWith(changes)).toBeUndefined();
});

it.each([
  [{ agent_name: 'two words' }, 'agent_name'],
  [{ env: {} }, 'unknown key'],
  [{ allowed_rpc_endpoints: undefined }, 'expected a list'],
  [{ allowed_rpc_endpoints: ['rpc.example'] }, 'expected a URL'],
  ...['--privileged', 'oci:/etc/image', 'docker-archive:/x.tar', 'a b', ''].map((image) => [
    { image },
    'expected an image',
  ]),
  ...[
    '*.example',
    'a.example\nX=1',
    'a.example/path',
    'user@a.example',
    'a.example:0',
    'ftp://a.example',
  ].map((host) => [{ allowed_hosts: [host] }, 'allowed_hosts.0']),
  ...[
    'localhost',
    'a.LOCALHOST',
    'host.docker.internal',
    '10.1.2.3',
    '0x7f.1',
    '2130706433',
    '169.254.0.9',
    '::1',
    '[::ffff:192.168.0.1]:80',
    'fd00::1',
    '198.18.1.1',
  ].map((host) => [{ allowed_hosts: [host] }, 'not a public host']),
])('rejects %j', (changes, problem) => {
  expect(problemWith(changes)).toContain(problem);
});

describe('a manifest at a URL', () => {
  const { signal } = new AbortController();

  it('is rejected if it is too large, or is not what its URL pins', async () => {
    const body = JSON.stringify(VALID);
    const { origin } = await serveOnLoopback(({ url }, response) =>
      response.end(url === '/large' ? ' '.repeat(200_000) : body),
    );
    const get = (path) => fetchManifest(origin + path, { allowPrivate: true }, signal);
    await expect(get('/large')).rejects.toThrow('larger than 100 kB');
    expect((await get(`/#sha256=${createHash('sha256').update(body).digest('hex')}`)).manifest).toEqual(
      VALID,
    );
    expect(await get('/#sha256=00')).toMatchObject({
      manifest: undefined,
      problem: expect.stringContaining('pins'),
    });
  });
});
