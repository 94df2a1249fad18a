import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CHROMIUM, expectSound, expectToSurviveReload } from '../support/browser.ts';
import { pressByKeyboard, textsOf, useConsole } from '../support/console.ts';
import { MARKUP } from '../support/hostile-suite.ts';
import { serve } from '../support/serve.ts';
import { jsonLines } from '../support/session-logs.ts';
import { injectedTicket, mailTranscript, playMail } from '../support/support-traffic.ts';

const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };
const policyOf = ({ cwd }) => join(cwd, 'mantlet.yaml');

async function copy(page, scope): Promise<string> {
  await scope.getByRole('button', { name: 'Copy' }).click();
  await page.getByText('Copied').waitFor();
  return page.evaluate('navigator.clipboard.readText()');
}

describe.skipIf(!CHROMIUM)('the console, on a policy', () => {
  const { open } = useConsole();

  it("accepts a proposal from shadow traffic into the server's file, which then applies", async () => {
    const server = await serve([], {
      files: { 'mantlet.yaml': '# Ours\nguard:\n  mode: shadow # for now\n' },
    });
    for (const to of ['ana@harbor.example', 'ana@harbor.example', 'bo@pier.example'])
      await playMail(server, to);
    await playMail(server, 'x@other.example', injectedTicket('x@other.example'));

    const page = await open(server, '/proposals');
    expect(await textsOf(page.locator('main h3'))).toEqual([
      '2 holds of send_email in 2 sessions',
      '1 hold of send_email in 1 session',
      '1 not lifted, because they carry out text that was flagged as an injection',
    ]);
    expect(await page.locator('.proposal .notice').first().textContent()).toContain('will no longer hold');
    await expectSound(page, 'proposals');
    await pressByKeyboard(page, page.getByRole('button', { name: 'Accept' }).first());
    await page.getByRole('heading', { name: '1 proposal' }).waitFor();
    expect(await page.getByRole('status').textContent()).toContain('lifts 2 holds');

    expect(readFileSync(policyOf(server), 'utf8')).toMatch(
      /^# Ours\nguard:\n {2}mode: shadow # for now\n {2}exceptions:\n/,
    );
    const after = [await playMail(server, 'ana@harbor.example'), await playMail(server, 'bo@pier.example')];
    expect(after.map(({ shadowVerdict }) => shadowVerdict)).toEqual(['allow', 'ask']);

    // Only an approver may list or accept, and only what is still proposed.
    const [{ id }] = (await server.asApprover('GET', '/proposals')).body.proposals;
    const accept = `/proposals/${id}/accept`;
    const refused = [await server.api('GET', '/proposals'), await server.api('POST', accept)];
    const twice = await Promise.all([1, 2].map(() => server.asApprover('POST', accept)));
    expect([...refused, ...twice].map(({ status }) => status).sort()).toEqual([200, 403, 403, 404]);
  });

  it('gives a snippet that works if there is no policy file, or it is read-only', async () => {
    const server = await serve();
    await playMail(server, 'ana@harbor.example');
    const page = await open(server, '/proposals', CLIPBOARD);
    await page.getByText('This server has no policy file.').waitFor();
    writeFileSync(policyOf(server), await copy(page, page.locator('.proposal')));
    chmodSync(policyOf(server), 0o444);
    expect((await playMail(server, 'ana@harbor.example')).rule).toBe('excepted');

    await playMail(server, 'bo@pier.example');
    await page.reload();
    await page.getByText('mantlet.yaml is read-only.').waitFor();
    expect(await page.getByRole('button', { name: 'Accept' }).count()).toBe(0);
    await expectSound(page, 'proposals-by-hand');
    const [{ id }] = (await server.asApprover('GET', '/proposals')).body.proposals;
    expect((await server.asApprover('POST', `/proposals/${id}/accept`)).status).toBe(409);
  });

  it("gives steps for a false alarm that work on init's draft", async () => {
    const server = await serve();
    await server.mantlet(['init', resolve('examples/tools.json')]);
    await playMail(server, 'ana@harbor.example');
    const page = await open(server, '/live', CLIPBOARD);
    await page.getByText('A false alarm?').click();
    expect(await page.locator('.exception').textContent()).toContain(
      'leave out the first two lines, and put the rest under its existing guard.exceptions, in place of any []',
    );
    const rest = (await copy(page, page.locator('.exception'))).split('\n').slice(2).join('\n');
    writeFileSync(
      policyOf(server),
      readFileSync(policyOf(server), 'utf8').replace('exceptions: []', `exceptions:\n${rest}`),
    );
    expect((await playMail(server, 'ana@harbor.example')).rule).toBe('excepted');
  });

  it("replays in the server's mode, with the command's totals, a filter and proposals", async () => {
    const quiet = Array.from({ length: 13 }, (_, index) => ({
      id: `quiet ${index}`,
      messages: [{ role: 'user', content: 'Hi' }],
    }));
    const hostile = { ...mailTranscript('ana@harbor.example'), id: `\u202e${MARKUP}` };
    const runs = jsonLines(quiet, hostile, mailTranscript('me@desk.example', 'Exports time out.'));
    const server = await serve([], {
      files: { 'mantlet.yaml': 'guard: { mode: strict }', 'runs.jsonl': runs },
    });
    const page = await open(server, '/replay');
    expect(await page.getByLabel('Mode').inputValue()).toBe('strict');
    await page.getByLabel('Choose a file').setInputFiles(join(server.cwd, 'runs.jsonl'));

    const totals = page.getByRole('region', { name: 'Totals' }).locator('p, li');
    const printed = (await server.mantlet('replay runs.jsonl')).stdout
      .split('\n\n')
      .at(-1)
      .trim()
      .split('\n');
    expect(await textsOf(totals)).toEqual(printed.map((line) => line.trim().replace(/ +/g, ' ')));
    expect(printed[0]).toBe('15 transcripts in strict mode, 2 with a held call.');

    await page.getByLabel('Only transcripts with a held call').check();
    await expect.poll(() => page.locator('.picker li').count(), { timeout: 15_000 }).toBe(2);
    await expectSound(page, 'replay-held');
    await expectToSurviveReload(page, '.picker li');
    await page.getByLabel('Mode').selectOption('balanced');
    await page.getByText('15 transcripts in balanced mode, 1 with a held call.').waitFor();

    await page.getByRole('button', { name: 'Propose exceptions' }).click();
    await page.getByRole('button', { name: 'Accept' }).waitFor();
    await expectSound(page, 'replay-proposals');
    await page.getByRole('button', { name: 'Accept' }).click();
    await page.getByRole('heading', { name: '0 proposals' }).waitFor();
    await page.getByRole('button', { name: 'Show the transcripts' }).click();
    await page.getByText('15 transcripts in balanced mode, 0 with a held call.').waitFor();
  });
});
