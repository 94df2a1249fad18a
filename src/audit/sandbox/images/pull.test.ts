import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { sha256 } from '../../../util/index.ts';
import { Engine } from '../engine.ts';
import { SandboxError } from '../errors.ts';
import { obtainImage } from './pull.ts';

const MANIFEST = '{"schemaVersion":2}';
const PUSHED = `sha256:${sha256(MANIFEST)}`;
const BUILT = `sha256:${'0'.repeat(64)}`;
const ID = 'a'.repeat(64);

const registry = createServer(({ url }, response) => {
  const isKnown = ['1', PUSHED].some((version) => url === `/v2/agent/manifests/${version}`);
  response.writeHead(isKnown ? 200 : 404).end(MANIFEST);
}).listen(0, '127.0.0.1');
await once(registry, 'listening');
// The relay must not use the logins of whoever runs the tests.
beforeAll(() => void vi.stubEnv('REGISTRY_AUTH_FILE', '/nonexistent/auth.json'));
afterAll(() => {
  vi.unstubAllEnvs();
  registry.close().closeAllConnections();
});

/** Pulls a manifest over HTTP. Like Podman, it lists every stored digest under the repository that is inspected. */
class FakePodman extends Engine {
  constructor(private readonly storedDigests: string[]) {
    super('podman');
  }

  override async attempt(args: string[]) {
    const [, host, repository, version] = /([\d.]+:\d+)\/([\w-]+)[:@](.+)$/.exec(args.at(-1));
    if (args[0] === 'pull') {
      const response = await fetch(`http://${host}/v2/${repository}/manifests/${version}`);
      return { ok: response.ok, stdout: await response.text(), stderr: '' };
    }
    const RepoDigests = this.storedDigests.map((digest) => `${host}/${repository}@${digest}`);
    return { ok: true, stdout: JSON.stringify([{ Id: ID, RepoDigests }]), stderr: '' };
  }
}

describe.each([{ via: 'engine' }, { via: 'relay', policy: { allowPrivate: true }, maxMegabytes: 1 }])(
  'an image that is pulled through the $via',
  (source) => {
    async function digestWith(...storedDigests: string[]) {
      const name = `127.0.0.1:${registry.address().port}/agent:1`;
      const { signal } = new AbortController();
      return (await obtainImage(new FakePodman(storedDigests), name, source, signal)).digest;
    }

    it("has the registry's digest, and not that of a local build of the same image", async () => {
      expect(await digestWith(BUILT, PUSHED)).toBe(PUSHED);
      expect(await digestWith(PUSHED, BUILT)).toBe(PUSHED);
    });

    it('has its id if the registry confirms none of its digests', async () => {
      expect(await digestWith(BUILT, `sha256:${'1'.repeat(64)}`)).toBe(`sha256:${ID}`);
    });
  },
);

it("does not blame the image when Podman's file of logins is missing", async () => {
  const stderr = 'Error: stat /nonexistent/auth.json: no such file or directory\n';
  const podman = Object.assign(new Engine('podman'), { attempt: async () => ({ ok: false, stderr }) });
  const { signal } = new AbortController();
  await expect(obtainImage(podman, 'registry.example/agent:1', { via: 'engine' }, signal)).rejects.toThrow(
    SandboxError,
  );
});
