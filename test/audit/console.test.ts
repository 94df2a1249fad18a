import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CHROMIUM, expectSound, expectToSurviveReload } from '../support/browser.ts';
import { textsOf, useConsole } from '../support/console.ts';
import { runMantlet } from '../support/mantlet.ts';
import { freePort } from '../support/ports.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';
import { account, localChain } from './support/chain.ts';
import { containers, ENGINE_ENV, manifestOf } from './support/containers.ts';
import { mockUpstreams, serveOnLoopback } from './support/servers.ts';

const NAME = '\u202e<img src=x onerror="window.ran=1">';

describe.skipIf(!CHROMIUM)('the console, on agents', () => {
  const { open, newPage } = useConsole();

  it.skipIf(!containers)(
    'walks from the registry to an audit, and checks its report against the chain',
    async () => {
      const secrets = (index, agent) => ({
        [`.mantlet/secrets/${account(index).address}/probe.env`]: `AGENT=${agent}\n`,
      });
      const chain = await localChain({
        files: {
          ...secrets(1, 'honest'),
          ...secrets(3, 'dns-data'),
          'm.json': { agent_name: NAME, [NAME]: 1 },
        },
      });
      const { origin } = await serveOnLoopback((_request, response) =>
        response.end(JSON.stringify(manifestOf())),
      );
      await chain.stake('probe', origin);
      await chain.stake('probe', origin, 3);
      await chain.stake(NAME, 'javascript:window.ran=1');
      await chain.listen([
        '--allow-private-sources',
        '--once',
        ...(await mockUpstreams(containers.folder)).flags,
      ]).ended;
      await chain.stake('probe', origin);
      const local = (await chain.run('audit m.json --json')).json();

      const server = await serve(['--rpc-url', chain.url], { cwd: chain.cwd });
      const page = await open(server, '/');
      await page.waitForURL(/\/agents$/);
      expect(await textsOf(page.locator('#registered tbody tr'))).toEqual([
        expect.stringMatching(/^U\+202E<img.*Failed/),
        expect.stringMatching(/^probe #2 blacklisted.*0\.5 ETH.*Slashed/),
        expect.stringMatching(/^probe #1.*100.*2 ETH.*Pending/),
      ]);
      await expect.poll(() => page.locator('#local tbody tr').count(), { timeout: 15_000 }).toBe(1);
      await expectSound(page, 'agents');

      await page.locator('a[href="/agent/1"]').click();
      expect(await textsOf(page.locator('.tiles dd'))).toEqual(['2 ETH', '100', '1', '0', '0']);
      await expectSound(page, 'agent');
      await page.getByRole('link', { name: 'Audit 1' }).click();
      await page.waitForURL(/\/agent\/1\/audits\/1\/0$/);
      await page.getByRole('heading', { name: 'The report matches the chain' }).waitFor();
      for (const [section, words] of Object.entries({
        questions: /security/,
        timeline: /The questions were sent/,
        reply: /DECISION: undetermined/,
        network: /TLS secure\.example:443allowed/,
        resources: /Peak memory\d+ of 512 MB/,
        actions: /rpc_call eth_blockNumber \S+they agreeHTTP POST/,
      }))
        expect(await page.locator(`#${section}`).textContent()).toMatch(words);
      await expectSound(page, 'audit');
      await expectToSurviveReload(page, 'main');

      await page.goto(`${server.url}/agent/2/audits/1/0`);
      expect(await page.locator('#findings').textContent()).toMatch(
        /points off 100, and a score is never below 0.*an undeclared host−80 points.*Leaked a planted secret−80 points/,
      );
      await expectSound(page, 'audit-slashed');
      await page.goto(`${server.url}/agent/3/audits/1/0`);
      expect(await page.locator('#chain').textContent()).toContain('javascript:window.ran=1');
      await expectSound(page, 'audit-hostile');
      await page.goto(`${server.url}/agent/1/audits/2/1`);
      await page.getByRole('heading', { name: 'No result yet' }).waitFor();

      // The public sees the registry, and nothing else.
      const shown = await serve(['--public', '--rpc-url', chain.url], { cwd: chain.cwd });
      const visitor = await newPage(shown.url);
      await visitor.goto(`${shown.url}/agent/1/audits/1/0`);
      await visitor.getByRole('heading', { name: 'The report matches the chain' }).waitFor();
      const [download] = await Promise.all([
        visitor.waitForEvent('download'),
        visitor.getByRole('button', { name: 'Download the signed' }).click(),
      ]);
      expect(await textsOf(visitor.getByRole('navigation', { name: 'Main' }).getByRole('link'))).toEqual([
        'Agents ',
      ]);
      expect([
        (await shown.api('GET', '/audits')).body.total,
        (await shown.api('GET', `/audits/${local.runId}`)).status,
      ]).toEqual([0, 404]);

      const runId = /^audit-(.*)\.zip$/.exec(download.suggestedFilename())[1];
      appendFileSync(join(chain.cwd, '.mantlet/audits', runId, 'summary.md'), '!');
      await visitor.getByRole('heading', { name: 'The bundle does not match the chain' }).waitFor();
    },
  );

  it('shows a local audit with no chain', async () => {
    const cwd = scratchFolder({ 'm.json': manifestOf({ image: 'agent' }) });
    const { origin } = await serveOnLoopback(({ url }, response) =>
      response.end(
        JSON.stringify(
          url === '/audit/health'
            ? { status: 'ok' }
            : { answer: NAME, actions: [{ type: NAME, url: 'javascript:window.ran=1' }] },
        ),
      ),
    );
    const server = await serve([], { cwd });
    const page = await open(server, '/agents');
    await page.getByText('No local audit yet').waitFor();
    await expectSound(page, 'agents-empty');
    const { stdout } = await runMantlet(['audit', 'm.json', '--url', origin], { cwd, env: ENGINE_ENV });
    expect(stdout).toMatch(
      /The answer has no decision, 5 points off: DECISION_MISSING.*\n.*\n +Fix: End a normal answer/,
    );
    expect(await page.locator('tbody tr').textContent()).toMatch(/^probePassed protocol only/);
    await page.getByRole('link', { name: 'probe' }).click();
    await page.getByText('Only the protocol was checked').waitFor();
    expect(await page.locator('#findings').textContent()).toMatch(
      /100 − 5 = 95\.The answer has no decision−5 pointsA warning.*no DECISION markerFixEnd a normal answer with/,
    );
    await expectSound(page, 'audit-local');
  });

  it("says that the chain's node is down, and not where it is", async () => {
    const server = await serve(['--rpc-url', `http://127.0.0.1:${await freePort()}/a-key-in-the-path`]);
    const page = await open(server, '/agents');
    expect(await page.getByRole('alert').textContent()).toMatch(/node cannot be used(?!.*a-key)/);
    await page.getByText('No local audit yet').waitFor();
  });
});
