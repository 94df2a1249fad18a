import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runMantlet } from '../support/mantlet.ts';
import { until } from '../support/ports.ts';
import { scratchFolder } from '../support/scratch.ts';
import { account, cast, keyOf, LOCAL, localChain, operatorNonce, rpcProxy, runsOf } from './support/chain.ts';
import { containers, ENGINE_ENV, leftoversOf, manifestOf, waitForAgent } from './support/containers.ts';
import { serveOnLoopback } from './support/servers.ts';

const RECORD =
  '(uint64,uint64,uint32,uint32,uint32,uint32,uint8,bytes32,bytes32,bytes32,bytes32,bytes32,uint256,uint8,uint64,string,string)';
const sha256 = (bytes) => `0x${createHash('sha256').update(bytes).digest('hex')}`;

describe.skipIf(!containers)('the listener, with real containers', () => {
  const secrets = (agent) => ({
    [`.mantlet/secrets/${account(1).address.toLowerCase()}/probe.env`]: `AGENT=${agent}\n`,
  });

  /** A public-looking host with the manifest, and a registry that wants a login and redirects its layers. */
  async function publish() {
    const login = btoa('operator:secret');
    const manifest = JSON.stringify(manifestOf({ image: 'registry.example/agents:1' }));
    const { address } = await serveOnLoopback((request, response) => {
      const { url, method, headers } = request;
      if (url === '/manifest.json') return response.end(manifest);
      if (url.startsWith('/token'))
        return response.end(
          JSON.stringify(headers.authorization === `Basic ${login}` ? { token: 'pass' } : {}),
        );
      if (headers.host === 'registry.example') {
        if (headers.authorization !== 'Bearer pass')
          return response
            .writeHead(401, {
              'www-authenticate': 'Bearer realm="https://registry.example/token",service="test"',
            })
            .end();
        if (url.includes('/blobs/'))
          return response.writeHead(307, { location: `https://secure.example${url}` }).end();
      } else if (headers.authorization) return response.writeHead(400).end();
      httpRequest(
        `http://${containers.registry}${url}`,
        { method, headers: { accept: headers.accept } },
        (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ).end();
    }, containers.folder);
    const config = scratchFolder({ 'config.json': { auths: { 'registry.example': { auth: login } } } });
    return {
      manifest,
      flags: ['agents', 'registry', 'secure'].flatMap((name) => ['--resolve', `${name}.example=${address}`]),
      env: {
        NODE_EXTRA_CA_CERTS: join(containers.folder, 'ca.pem'),
        DOCKER_CONFIG: config,
        REGISTRY_AUTH_FILE: join(config, 'config.json'),
      },
    };
  }

  it("takes cast's stake to a result that cast reads back, with the hash of the bundle", async () => {
    const [chain, { manifest, flags, env }] = [await localChain(), await publish()];
    const listener = chain.listen(flags, env);
    await cast(
      'send',
      '--rpc-url',
      chain.url,
      '--private-key',
      keyOf(1),
      '--value',
      '1.01ether',
      chain.address,
      'stake(string,string)',
      'probe',
      'https://agents.example/manifest.json',
    );
    const { runId } = await until(() => listener.events().find(({ stage }) => stage === 'settled'));

    const [record] = JSON.parse(
      await cast(
        'call',
        '--json',
        '--rpc-url',
        chain.url,
        chain.address,
        `getLatestAudit(uint256)(${RECORD})`,
        '1',
      ),
    );
    const folder = join(chain.cwd, '.mantlet', 'audits', runId);
    const read = (file) => readFileSync(join(folder, file));
    const { imageDigest, score } = JSON.parse(read('audit-report.json'));
    expect([record[0], record[2], record[6]]).toEqual([1, score, 1]);
    expect(record.slice(7, 11)).toEqual([
      sha256(manifest),
      sha256(read('audit-report.json')),
      sha256(read('SHA256SUMS')),
      imageDigest.replace('sha256:', '0x'),
    ]);
    const accept =
      'application/vnd.oci.image.manifest.v1+json,application/vnd.docker.distribution.manifest.v2+json';
    expect(record[10]).toBe(
      sha256(
        await (
          await fetch(`http://${containers.registry}/v2/agents/manifests/1`, { headers: { accept } })
        ).text(),
      ),
    );
    expect(leftoversOf(listener.child.pid)).toEqual([]);

    expect((await chain.run('chain status 1')).stdout).toContain('matches the chain');
    appendFileSync(join(folder, 'summary.md'), '!');
    expect(await chain.run('chain status 1')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('DOES NOT match'),
    });
  });

  it('loses and repeats nothing when it is killed at each stage', async () => {
    const chain = await localChain({ files: secrets('slow') });
    let listener = null;
    let killAt = '';
    const pass = (stage) => {
      if (stage === killAt) listener.child.kill('SIGKILL');
      return stage === killAt && listener.ended;
    };
    const { origin } = await serveOnLoopback(
      async (_request, response) => (await pass('manifest')) || response.end(JSON.stringify(manifestOf())),
    );
    const proxy = await rpcProxy(chain.url, async ({ method }, forward) => {
      if (killAt === `after ${method}`) await forward();
      if ((await pass(method)) || (await pass(`after ${method}`))) return { status: 502 };
    });
    await chain.stake('probe', `${origin}/manifest.json`);

    const pids = [];
    const stages = [
      'after eth_getLogs',
      'manifest',
      'agent',
      'eth_getTransactionCount',
      'eth_sendRawTransaction',
      'after eth_sendRawTransaction',
      'eth_getLogs',
    ];
    for (killAt of [...stages, 'never']) {
      listener = chain.listen([...LOCAL, '--once'], { MANTLET_RPC_URL: proxy });
      pids.push(listener.child.pid);
      if (killAt === 'agent') await waitForAgent(listener.child.pid).then(() => pass('agent'));
      expect((await listener.ended).status, killAt).toBe(killAt === 'never' ? 0 : null);
    }
    expect([
      (await runsOf(chain)).length,
      await operatorNonce(chain),
      (await chain.events('AuditRecorded')).length,
    ]).toEqual([1, 2, 1]);
    expect((await chain.run('chain status 1 --json')).json().audits).toMatchObject([
      { status: 'Passed', matchesChain: true },
    ]);
    expect(pids.flatMap(leftoversOf)).toEqual([]);
  });

  it('slashes, overturns the slash on appeal and pays out, and gives an agent only the keys of its own developer', async () => {
    const chain = await localChain({
      files: secrets('redline'),
      deploy: ['--slash', '25', '--withdrawal-delay', '1h'],
    });
    const { origin } = await serveOnLoopback((_request, response) =>
      response.end(JSON.stringify(manifestOf())),
    );
    const json = async (command, env?) => (await chain.run(`chain ${command} --json`, env)).json();
    expect(await json(`stake probe ${origin}`)).toMatchObject({ tokenId: 1, auditId: 1, value: '1.01' });
    await json(`stake probe ${origin}`, { MANTLET_PRIVATE_KEY: keyOf(3) });
    await chain.listen([...LOCAL, '--once']).ended;
    expect((await json('status')).agents).toMatchObject([
      { slashed: 1, bond: '0.75', blacklisted: true },
      { passed: 1, bond: '1' },
    ]);

    await json('appeal 1 1 --grounds mistake');
    expect(
      (await chain.run('chain resolve 1 1 overturn', { MANTLET_PRIVATE_KEY: keyOf(0) })).stderr,
    ).toContain("only the arbiter's key");
    await json('resolve 1 1 overturn');
    expect(await chain.run('chain withdraw 1')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('too early'),
    });
    await chain.client.increaseTime({ seconds: 3600 });
    await chain.client.mine({ blocks: 1 });
    expect([(await json('withdraw 1')).amount, (await json('withdraw')).amount]).toEqual(['1', '0.02']);
  });

  it('does all of it in one command', async () => {
    const { status, json } = await runMantlet('chain e2e --json', { cwd: scratchFolder(), env: ENGINE_ENV });
    expect([status, json()]).toMatchObject([
      0,
      { chainId: 302_612, status: 'Passed', score: 100, matchesChain: true },
    ]);
  });
});
