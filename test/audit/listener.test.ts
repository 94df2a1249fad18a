import { describe, expect, it } from 'vitest';
import { until } from '../support/ports.ts';
import { scratchFolder } from '../support/scratch.ts';
import { account, cast, keyOf, LOCAL, localChain, operatorNonce, rpcProxy, runsOf } from './support/chain.ts';
import { manifestOf } from './support/containers.ts';
import { serveOnLoopback } from './support/servers.ts';

/** A manifest whose name is not the staked one, so that its audit is quick, and needs no container. */
async function misnamedManifest(onRequest?) {
  const { origin } = await serveOnLoopback(
    (request, response) =>
      onRequest?.(request, response) || response.end(JSON.stringify(manifestOf({ image: 'agent' }))),
  );
  return `${origin}/manifest.json`;
}

describe('the listener', () => {
  it('waits for confirmations, and forgets a request that is undone before them', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    const before = await chain.client.snapshot();
    await chain.stake('undone', url);
    await chain.client.mine({ blocks: 2 });
    expect((await chain.listen([...LOCAL, '--confirmations', '3', '--once']).ended).status).toBe(0);
    await chain.client.revert({ id: before });
    await chain.stake('kept', url);
    await chain.client.mine({ blocks: 3 });
    const listener = chain.listen([...LOCAL, '--confirmations', '3', '--once']);
    await until(() => listener.count('sent'));
    await until(async () => (await chain.events('AuditRecorded')).length);
    expect(listener.count('settled')).toBe(0);
    await chain.client.mine({ blocks: 3 });
    await listener.ended;
    expect((await runsOf(chain)).map((line) => JSON.parse(line).audit.agentName)).toEqual(['kept']);
    expect((await chain.read('getLatestAudit', 1)).reasons).toBe('MANIFEST_NAME_MISMATCH');
  });

  it('sends the same result again if a reorganisation undoes it, and never to the request that replaces it', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    const unstaked = await chain.client.snapshot();
    await chain.stake('first', url);
    const staked = await chain.client.snapshot();
    const listener = chain.listen(LOCAL);
    await until(() => listener.count('settled'));
    const { evidenceHash } = await chain.read('getLatestAudit', 1);

    await chain.client.revert({ id: staked });
    await until(() => listener.count('settled') === 2);
    expect([(await chain.read('getLatestAudit', 1)).evidenceHash, listener.count('audited')]).toEqual([
      evidenceHash,
      1,
    ]);

    await chain.client.revert({ id: unstaked });
    await chain.stake('second', url, 3);
    await until(() => listener.count('settled') === 3);
    const { name, audits } = (await chain.run('chain status 1 --json')).json();
    expect([name, audits[0].matchesChain, listener.count('audited')]).toEqual(['second', true, 2]);
    expect(audits[0].evidenceHash).not.toBe(evidenceHash);
  });

  it('gets through outages and a limit on log ranges, with one transaction for each request', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    for (const name of ['one', 'two', 'one']) {
      await chain.stake(name, url);
      await chain.client.mine({ blocks: 15 });
    }
    const refusals = [
      { error: { code: -32602, message: 'range too wide' } },
      { status: 504 },
      { status: 403, error: { code: -32005, message: 'over the limit of your plan' } },
    ];
    let blockRequests = 0;
    const dropped = new Set();
    const proxy = await rpcProxy(chain.url, async ({ method, params }, forward) => {
      if (method === 'eth_getLogs') {
        const width = Number(params[0].toBlock) - Number(params[0].fromBlock) + 1;
        // The narrowest refusal is an empty answer, with no error.
        if (width > 3) return refusals[[40, 20, 10].findIndex((least) => width > least)] ?? { result: [] };
      }
      // Twice in a row is more than the client's own retry covers.
      if (method === 'eth_blockNumber' && [2, 3].includes(++blockRequests))
        return { status: 503, error: { code: -32000, message: 'no backend for a-key-in-the-path' } };
      // The node takes the transaction, and its answer is lost.
      if (method === 'eth_sendRawTransaction' && dropped.add(params[0]).size === 1)
        return forward().then(() => ({ status: 502 }));
    });
    const listener = chain.listen([...LOCAL, '--once'], { MANTLET_RPC_URL: `${proxy}/a-key-in-the-path` });
    const { status, stdout, stderr } = await listener.ended;
    expect([
      status,
      listener.count('settled'),
      (await runsOf(chain)).length,
      await operatorNonce(chain),
    ]).toEqual([0, 3, 3, 1 + 3]);
    expect(stdout).toContain('The node answers again');
    expect(stdout + stderr).not.toContain('a-key-in-the-path');
  });

  it('replaces a transaction that is not mined, and does not add to it', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    await chain.stake('one', url);
    await chain.client.setAutomine(false);
    const listener = chain.listen([...LOCAL, '--once', '--resend-after', '0.3']);
    await until(() => listener.count('sent') >= 2);
    await chain.client.mine({ blocks: 1 });
    expect((await listener.ended).status).toBe(0);
    await chain.client.mine({ blocks: 1 });
    expect([await operatorNonce(chain), (await chain.events('AuditRecorded')).length]).toEqual([2, 1]);
  });

  it("waits for another transaction of the operator's key, and does not replace it", async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    await chain.stake('one', url);
    await chain.client.setAutomine(false);
    const cheap = { maxFeePerGas: 10n ** 9n, maxPriorityFeePerGas: 1n };
    const hash = await chain.client.sendTransaction({
      account: account(0),
      chain: null,
      to: account(5).address,
      ...cheap,
    });
    const listener = chain.listen([...LOCAL, '--once', '--resend-after', '2']);
    await until(() => listener.count('retrying') + listener.count('sent'));
    await chain.client.setAutomine(true);
    await chain.client.mine({ blocks: 1 });
    expect((await chain.client.getTransactionReceipt({ hash })).status).toBe('success');
    expect([(await listener.ended).status, listener.count('settled')]).toEqual([0, 1]);
  });

  it('holds later results behind one that is stuck, and gives up on none', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    for (const name of ['one', 'two']) await chain.stake(name, url);
    await chain.client.setAutomine(false);
    const listener = chain.listen([...LOCAL, '--once', '--resend-after', '0.05']);
    await until(() => listener.count('sent') >= 8 && listener.count('retrying'));
    expect(listener.count('audited')).toBe(1);
    await chain.client.setAutomine(true);
    await chain.client.mine({ blocks: 1 });
    await listener.ended;
    await chain.listen([...LOCAL, '--once']).ended;
    expect([listener.count('abandoned'), (await chain.events('AuditRecorded')).length]).toEqual([0, 2]);
  });

  it('reads logs again that a lagging node gave without a request', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    await chain.stake('one', url);
    let asked = 0;
    const proxy = await rpcProxy(chain.url, ({ method }) =>
      method === 'eth_getLogs' && ++asked === 1 ? { result: [] } : undefined,
    );
    const { stdout } = await chain.listen([...LOCAL, '--once'], { MANTLET_RPC_URL: proxy }).ended;
    expect(stdout).toContain('lacked 1 request');
    expect(await chain.events('AuditRecorded')).toHaveLength(1);
  });

  it('tries a manifest a bounded number of times, and then records the failure', async () => {
    let requests = 0;
    const [chain, url] = [
      await localChain(),
      await misnamedManifest((_request, response) => ++requests && response.writeHead(503).end()),
    ];
    await chain.stake('one', url);
    await chain.listen([...LOCAL, '--once', '--tries', '3']).ended;
    expect([requests, (await chain.read('getLatestAudit', 1)).reasons]).toEqual([3, 'MANIFEST_INVALID']);
  });

  it('takes no manifest from a private address, over plain HTTP or from a file', async () => {
    let requests = 0;
    const [chain, url] = [await localChain(), await misnamedManifest(() => void requests++)];
    for (const [index, each] of [
      url,
      url.replace('http:', 'https:'),
      'file:///manifest.json',
      'manifest.json',
    ].entries())
      await chain.stake(`agent${index}`, each);
    await chain.listen(['--once']).ended;
    for (const token of [1, 2, 3, 4])
      expect(await chain.read('getLatestAudit', token)).toMatchObject({
        status: 2,
        reasons: 'MANIFEST_INVALID',
      });
    expect(requests).toBe(0);
  });

  it('leaves a request pending, and records no failure, if it has no sandbox', async () => {
    const [chain, url] = [await localChain(), await misnamedManifest()];
    await chain.stake('probe', url);
    const listen = (...flags) =>
      chain.listen([...LOCAL, '--once', '--tries', '2', ...flags], { PATH: scratchFolder() });
    for (const [listener, tries] of [
      [() => listen(), 2],
      [() => listen(), 0],
      [() => listen('--retry-abandoned'), 2],
    ]) {
      const started = listener();
      expect([(await started.ended).status, started.count('auditing')]).toEqual([3, tries]);
    }
    expect((await chain.run('chain status 1 --json')).json().audits).toMatchObject([
      { status: 'Pending', problem: expect.stringMatching(/installed|Linux/) },
    ]);
  });

  it('works alone, and only with the key of the operator, which a keystore may hold', async () => {
    const chain = await localChain();
    expect(await chain.run('chain listen', { MANTLET_PRIVATE_KEY: keyOf(1) })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("operator's key"),
    });
    await cast(
      'wallet',
      'import',
      'operator',
      '--keystore-dir',
      chain.cwd,
      '--private-key',
      keyOf(0),
      '--unsafe-password',
      'pässword',
    );
    expect(
      (await chain.run('chain listen --keystore operator', { MANTLET_KEYSTORE_PASSWORD: 'wrong' })).stderr,
    ).toContain('the password is wrong');
    const listener = chain.listen(['--keystore', 'operator'], { MANTLET_KEYSTORE_PASSWORD: 'pässword' });
    await until(() => listener.count('notice'));
    expect(await chain.run('chain listen')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Another listener'),
    });
  });
});
