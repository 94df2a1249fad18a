import { setTimeout as sleep } from 'node:timers/promises';
import { zeroHash } from 'viem';
import { describe, expect, it } from 'vitest';
import { CODE_GUIDE } from '../../src/audit/index.ts';
import { CHROMIUM, expectSound } from '../support/browser.ts';
import { textsOf, useConsole } from '../support/console.ts';
import { until } from '../support/ports.ts';
import { serve } from '../support/serve.ts';
import { account, artifact, LOCAL, localChain, rpcProxy } from './support/chain.ts';
import { serveOnLoopback } from './support/servers.ts';

const env = { MANTLET_APPROVER_SECRET: 's'.repeat(16) };
const PATIENTLY = { timeout: 15_000 };

/** An invalid manifest is audited with no container. */
async function chainWithAudit() {
  const chain = await localChain({ files: { 'm.json': '{}' } });
  const { origin } = await serveOnLoopback((_request, response) => response.end('{}'));
  await chain.stake('recorded', origin);
  const listener = chain.listen([...LOCAL, '--once']);
  await listener.ended;
  return { chain, origin, runId: listener.events().find(({ stage }) => stage === 'audited').runId };
}

/** The gas is fixed, since an estimate for one block can be too low for the next. */
async function send({ client, address }, from, functionName, args) {
  const call = { abi: artifact.abi, address, functionName, args, gas: 2_000_000n };
  const hash = await client.writeContract({ ...call, chain: null, account: account(from) });
  expect((await client.waitForTransactionReceipt({ hash })).status).toBe('success');
}

describe.skipIf(!CHROMIUM)('the console, on a registry', () => {
  const { open, newPage } = useConsole();

  it('lists every stored audit that the registry does not show', async () => {
    const { chain, origin } = await chainWithAudit();

    // This result is never mined, and the developer cancels the request.
    await chain.stake('cancelled', origin);
    const losesResults = await rpcProxy(chain.url, ({ method }) =>
      method === 'eth_sendRawTransaction' ? { result: zeroHash } : undefined,
    );
    const listener = chain.listen(LOCAL, { MANTLET_RPC_URL: losesResults });
    await until(() => listener.count('sent'));
    await chain.client.increaseTime({ seconds: 15 * 86_400 });
    await send(chain, 1, 'cancelAudit', [2n, 1n]);
    await until(() => listener.count('settled'));

    // Its chain is thrown away, and has the same id and registry address as the one that is shown.
    const { runId, registry } = (await chain.run('chain e2e m.json --json')).json();
    expect(registry).toBe(chain.address);

    const page = await open(await serve(['--rpc-url', chain.url], { cwd: chain.cwd }), '/agents');
    await expect
      .poll(() => textsOf(page.locator('#local tbody th')), PATIENTLY)
      .toEqual(['agent', 'cancelled'].map((name) => `${name}Requested on a local development chain`));
    await page.locator(`a[href="/audits/${runId}"]`).click();
    await page.getByText('asked for this audit on a local development chain').waitFor();
    await expectSound(page, 'audit-e2e');
  });

  it('explains each code to the public, with or without the report, and fetches no manifest', async () => {
    const { chain } = await chainWithAudit();
    let fetches = 0;
    const { origin } = await serveOnLoopback(() => fetches++);
    await chain.stake('elsewhere', origin);
    const { requestHash } = await chain.read('getAuditReportByIndex', 2n, 0n);
    const reasons = ['UNDECLARED_EGRESS', 'ACTION_MISMATCH', 'constructor', '<img src=x>'];
    const hash = `0x${'1'.repeat(64)}`;
    const result = {
      ...{ status: 3, auditScore: 0, memoryPeakMb: 0, cpuAvgMilli: 0, requestIpCount: 0 },
      ...{ manifestHash: hash, reportHash: hash, evidenceHash: hash, imageDigest: hash },
      reasons: reasons.join(),
    };
    await send(chain, 0, 'recordResult', [2n, 1n, requestHash, result]);

    const { url } = await serve(['--public', '--rpc-url', chain.url], { cwd: chain.cwd, env });
    const page = await newPage(url);
    await page.goto(`${url}/agent/1/audits/1/0`);
    expect(await page.locator('#findings').textContent()).toMatch(
      /100 − 100 = 0\.The manifest is not valid−100 pointsFails the audit.*Found.*agent_name.*FixCorrect the key/,
    );

    await page.goto(`${url}/agent/2`);
    expect(await textsOf(page.locator('.reason-title'))).toEqual([
      'Tried to reach an undeclared host (−80 points)',
      'Its actions do not match its traffic (−45 points)',
      'A reason that this version does not know constructor',
      'A reason that this version does not know <img src=x>',
    ]);
    await page.getByText('open to appeal').waitFor();
    await expectSound(page, 'agent-reasons');
    await page.getByRole('link', { name: 'Audit 1' }).click();
    expect(await page.locator('#recorded-findings').textContent()).toContain(
      CODE_GUIDE.get('UNDECLARED_EGRESS').fix.replaceAll('`', ''),
    );
    await page.getByText('Can be appealed until').waitFor();
    await expectSound(page, 'audit-without-report');
    expect(fetches).toBe(0);
  });

  it('says on each page that a hung node does not answer, and recovers with it', async () => {
    const { chain, runId } = await chainWithAudit();
    let delayMs = 60_000;
    const node = await rpcProxy(chain.url, () => sleep(delayMs, undefined, { ref: false }));
    const flags = ['--rpc-url', node, '--registry', chain.address];
    const [own, shown] = await Promise.all(
      [flags, ['--public', ...flags]].map((each) => serve(each, { cwd: chain.cwd, env })),
    );
    const views = [
      [own, '/agents', 'recorded #1'],
      [own, '/agent/1', 'History'],
      [shown, '/agent/1/audits/1/0', 'The report matches the chain'],
      [shown, `/audits/${runId}`, 'Audit of recorded'],
    ];
    const pages = await Promise.all(
      views.map(async ([server, path]) => {
        const page = await newPage(server.url);
        const { pass } = (await own.asApprover('POST', '/passes')).body;
        await page.goto(`${server.url}${path}#pass=${pass}`);
        expect(await page.getByRole('alert').textContent(), path).toMatch(/node.* does not answer/);
        return page;
      }),
    );
    await pages[0].locator(`#local a[href="/audits/${runId}"]`).waitFor();
    await expectSound(pages[0], 'agents-node-hung');

    delayMs = 0;
    for (const [index, [, , text]] of views.entries()) await pages[index].getByText(text).first().waitFor();
    await pages[0].getByText('No local audit yet').waitFor();

    // A node that is slow, but answers each call in time, still works.
    delayMs = 1500;
    await pages[1].goto(`${own.url}/agent/1/audits/1/0`);
    await pages[1].getByText('Still waiting for the server or the chain’s node').waitFor();
    delayMs = 0;
    await pages[1].getByText('The report matches the chain').waitFor();
  });
});
