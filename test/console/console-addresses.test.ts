import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { signPass } from '../../src/server/pass.ts';
import { CHROMIUM, expectSound } from '../support/browser.ts';
import { useConsole } from '../support/console.ts';
import { runMantlet } from '../support/mantlet.ts';
import { serveForFile } from '../support/serve.ts';

const SECRET = 'a-secret-for-people';
const env = { MANTLET_APPROVER_SECRET: SECRET };
const [server, publicServer] = await Promise.all([
  serveForFile([], { env }),
  serveForFile(['--public'], { env }),
]);

const WRONG = [
  '/nope',
  '/run',
  '/agents/1',
  '/compare/x',
  '/runs/x/y/z',
  '/sessions',
  '/agent/abc',
  '/agent/0',
  '/agent/1/audits/last',
  '/runs/x/trials/first',
  '/apis',
  '//live',
  '/%E0',
];
const BROWSER = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

it.each([
  ['the console', server],
  ['a public server', publicServer],
])('answers a wrong address of %s with a page only for a browser', async (_name, { url }) => {
  async function answerTo(path, accept, method = 'GET') {
    const { status, headers } = await fetch(url + path, { method, headers: { accept } });
    return `${status} ${headers.get('content-type').split(';')[0]}`;
  }
  for (const path of WRONG) {
    expect(await answerTo(path, BROWSER), path).toBe('404 text/html');
    expect(await answerTo(path, '*/*'), path).toBe('404 application/json');
  }
  for (const path of ['/api', '/api/v1/nope', '/api/v2/runs', '/v1', '/v1/models', '/metrics/x', '/healthz/'])
    expect(await answerTo(path, BROWSER), path).toBe('404 application/json');
  expect(await answerTo('/metrics', BROWSER)).toMatch(/ (?:application\/json|text\/plain)$/);
  expect(await answerTo('/nope', 'application/json, text/html;q=0.5')).toBe('404 application/json');
  expect(await answerTo('/nope', BROWSER, 'POST')).toBe('404 text/plain');
  expect(await answerTo('/agents/', BROWSER)).toBe('200 text/html');
});

it('tells a browser in plain text that it used an unknown name for the server', async () => {
  const request = get(`${server.url}/live`, { headers: { host: 'console.example', accept: BROWSER } });
  const [response] = await once(request, 'response');
  expect(response.statusCode).toBe(403);
  expect(await text(response)).toMatch(/^This server does not answer to that Host.*--allowed-hosts/);
});

describe.skipIf(!CHROMIUM)('the console', () => {
  const { open, newPage } = useConsole();
  const heading = (page) => page.getByRole('heading', { level: 1 }).textContent();

  it('says that a wrong address has no page, and ignores a trailing slash', async () => {
    const page = await open(server, '//nope');
    expect(await heading(page)).toBe('There is no such page');
    for (const path of ['/agents/1', '/agent/abc', '/%E0']) {
      await page.goto(server.url + path);
      expect(await heading(page), path).toBe('There is no such page');
    }
    for (const [path, title] of [
      ['/live/', /^Live/],
      ['/agents/', /^Agents/],
      ['/replay/', /^Replay/],
    ]) {
      await page.goto(server.url + path);
      expect(await heading(page), path).toMatch(title);
    }
  });

  it('has a page behind each link of its menu', async () => {
    const page = await open(server, '/agents');
    await page.getByText('No local audit yet').waitFor();
    for (const link of await page.getByRole('navigation', { name: 'Main' }).getByRole('link').all()) {
      await link.click();
      expect(await heading(page)).not.toBe('There is no such page');
      expect((await fetch(page.url())).status, page.url()).toBe(200);
    }
  });

  it("shows the public none of the operator's pages", async () => {
    const page = await newPage(publicServer.url);
    for (const path of ['/nope', '/live']) {
      await page.goto(publicServer.url + path);
      expect(await heading(page), path).toBe('There is no such page');
    }
    await expectSound(page, 'not-found-public');
    await page.getByRole('link', { name: 'Go to the start' }).click();
    await page.getByText('No audit has been published').waitFor();
  });

  const expired = signPass(SECRET, Date.now() - 1);
  const storedPass = (page) => page.evaluate('localStorage["mantlet.pass"]');

  it("says that a link has expired by the server's clock, and gives a command for a new one", async () => {
    const page = await newPage(server.url);
    await page.clock.setSystemTime(Date.now() - 3_600_000);
    await page.goto(`${server.url}/live#pass=${expired}`);
    await page.getByText('This link has expired').waitFor();
    await expectSound(page, 'link-expired');

    const command = await page.locator('.command-line code').textContent();
    const { stdout } = await runMantlet(command.replace('mantlet ', ''), { cwd: server.cwd, env });
    await page.goto(stdout.trim());
    await page.getByText('No run yet').waitFor();
    expect(await page.locator('.refusal').count()).toBe(0);
  });

  it('stays signed in after a bad link, and takes a good one', async () => {
    const page = await open(server, '/agents');
    await page.getByText('No local audit yet').waitFor();
    const before = await storedPass(page);
    for (const [address, title] of [
      [`/agents#pass=${signPass('another-secret')}`, 'This link is not valid'],
      [`/agents#pass=${before.slice(0, -5)}`, 'This link is not valid'],
      ['/agents#pass=', 'This link is not valid'],
      [`/runs#pass=${expired}`, 'This link has expired'],
    ]) {
      await page.goto(server.url + address);
      await page.getByText(title).waitFor();
      expect([await storedPass(page), page.url()]).toEqual([before, server.url + address.split('#')[0]]);
      if (title.includes('expired')) await expectSound(page, 'link-expired-signed-in');
      await page.getByRole('button', { name: 'Dismiss' }).click();
    }
    await page.getByText('No run yet').waitFor();

    const newer = signPass(SECRET);
    await page.goto(`${server.url}/runs#pass=${newer}.`);
    await expect.poll(() => storedPass(page), { timeout: 15_000 }).toBe(newer);
  });

  it('says why a stored pass stopped working, and lets a link replace it', async () => {
    const page = await newPage(server.url);
    await page.goto(`${server.url}/nope`);
    async function visitWith(stored, address) {
      await page.evaluate((pass) => localStorage.setItem('mantlet.pass', pass), stored);
      await page.goto(server.url + address);
    }
    await visitWith(expired, '/agents');
    await page.getByText('Your sign-in has expired').waitFor();
    await visitWith(signPass('another-secret'), '/runs');
    await page.getByText('You have been signed out').waitFor();
    await visitWith(expired, `/agents#pass=${signPass(SECRET)}`);
    await page.getByText('No local audit yet').waitFor();
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    expect(await page.locator('.refusal').count()).toBe(0);
  });
});
