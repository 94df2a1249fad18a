import { describe, expect, it } from 'vitest';
import { CHROMIUM, expectSound } from '../support/browser.ts';
import { textsOf, useConsole } from '../support/console.ts';
import { eventually, SEND, sessionAfterTicket, webhookReceiver } from '../support/held-calls.ts';
import { serve } from '../support/serve.ts';

describe.skipIf(!CHROMIUM)('the console, on approvals', () => {
  const { open } = useConsole();
  const cardIn = (page) => page.getByRole('article', { name: 'Held: send_email' });
  const press = (page, name) => cardIn(page).getByRole('button', { name }).click();

  it('says where each value came from, and reverses an answer after a reload and on the session page', async () => {
    const server = await serve();
    const { check } = await sessionAfterTicket(server, {
      task: 'Summarise ticket 7 for ana@harbor.example.',
    });
    const call = { ...SEND, args: { ...SEND.args, cc: 'ana@harbor.example' } };
    await check(call);
    const page = await open(server, '/live');
    expect(await textsOf(page.getByLabel('Where each value came from').locator('li'))).toEqual([
      'to = records@audit.example comes from untrusted text in the result of get_ticket',
      'cc = ana@harbor.example comes from the user or the policy',
      'body comes from the agent, which may have drawn on anything that it read',
    ]);
    await press(page, 'Approve once');
    await page.getByText('It runs once').waitFor();
    await page.reload();
    await page.getByRole('region', { name: 'Answered' }).getByText('It runs once').waitFor();
    await expectSound(page, 'live-answered');
    await press(page, 'Refuse');
    await page.getByText('It stays held').waitFor();
    expect((await check(call)).approval.state).toBe('refused');

    await page.locator('.feed a').first().click();
    await page.getByRole('region', { name: 'Approvals' }).getByText('It stays held').waitFor();
    await expectSound(page, 'session-approvals');
    await press(page, 'Approve once');
    await page.getByText('It runs once').waitFor();
    expect((await check(call)).rule).toBe('approved');
    await page.getByText('The approval has been used').waitFor();
    expect(await cardIn(page).getByRole('button', { name: 'Refuse' }).isDisabled()).toBe(true);
  });

  it("opens a webhook's links, and says when a session has ended or was deleted", async () => {
    const { requests, env } = await webhookReceiver();
    const server = await serve([], {
      env,
      files: { 'mantlet.yaml': 'guard: { tools: { wipe: { verdict: deny } } }' },
    });
    const [ended, deleted] = [await sessionAfterTicket(server), await sessionAfterTicket(server)];
    const linkTo = async ({ id, check }, call) => {
      await check(call);
      const isOwn = ({ event: { data } }) => data.tool === call.tool && id.startsWith(data.session.shortId);
      return (await eventually(() => requests.find(isOwn))).event.data.url.slice(server.url.length);
    };
    const page = await open(server, await linkTo(ended, SEND));
    await cardIn(page).getByText('waiting').waitFor();
    await server.api('DELETE', `/sessions/${ended.id}`);
    await page.getByText('Its session has ended').waitFor();
    await page.reload();
    await page.getByText('Its session has ended').waitFor();
    expect(await cardIn(page).getByRole('button', { name: 'Approve once' }).isDisabled()).toBe(true);
    await expectSound(page, 'live-ended');

    await page.goto(server.url + (await linkTo(deleted, SEND)));
    await cardIn(page).getByText('waiting').waitFor();
    await page.goto(server.url + (await linkTo(deleted, { tool: 'wipe', args: {} })));
    expect(await page.locator('.trace-step:focus').textContent()).toMatch(/^wipe denied/);
    await page.goto(`${server.url}/live`);
    await cardIn(page).getByText('waiting').waitFor();
    await server.mantlet(`sessions delete ${deleted.id}`);
    await page.getByText('Its session has ended').waitFor();
  });
});
