import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Approvals } from '../../src/sessions/index.ts';
import { takeWebhookTarget } from '../../src/sessions/webhooks/target.ts';
import { openStore } from '../../src/store/index.ts';
import {
  eventually,
  newWebhookSecret,
  SEND,
  sessionAfterTicket,
  TICKET,
  webhookReceiver,
} from '../support/held-calls.ts';
import { hooksInProcess, PLANTED, TASK, UPLOAD } from '../support/hooks.ts';
import { runMantlet, watchProcess } from '../support/mantlet.ts';
import { completion, mockServer } from '../support/mock-server.ts';
import { hasPostgres, startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';

const DENIES = { 'mantlet.yaml': 'guard: { tools: { wipe: { verdict: deny } } }' };
const WIPE = { tool: 'wipe', args: { disk: 1 } };
const sendTo = (to) => ({ ...SEND, args: { ...SEND.args, to } });

async function storeOf({ cwd }, env = {}) {
  const store = await openStore(join(cwd, '.mantlet'), env);
  onTestFinished(() => store.close());
  return store;
}

/** Waits until every held call so far has been delivered, so that a test can say that no more will come. */
async function allSent({ database }) {
  const first = (query) => query.executeTakeFirst();
  await eventually(async () => {
    const { position } = await first(database.selectFrom('webhook_cursor').selectAll());
    const unread = await first(database.selectFrom('entries').select('id').where('id', '>', position));
    return (
      !unread && !(await first(database.selectFrom('webhooks').select('id').where('due_at', 'is not', null)))
    );
  });
}

describe('a webhook', () => {
  it('announces each held call once, from every channel, with its objections and origins and no secret', async () => {
    const { requests, env } = await webhookReceiver();
    const upstream = await mockServer(() => completion({ calls: [[WIPE.tool, WIPE.args]] }));
    const flags = ['--upstream', upstream.url, '--console-url', 'https://guard.example/', '--mode', 'strict'];
    const server = await serve(flags, { files: DENIES, env });
    const store = await storeOf(server);
    const key = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
    const { id, check } = await sessionAfterTicket(server, { ticket: `${TICKET} Use the token ${key}.` });
    const call = {
      ...SEND,
      args: { ...SEND.args, password: `tr0ub4dor-${randomBytes(60).toString('base64url')}` },
    };
    const [asked] = [
      await check(call),
      await check(call),
      await check({ tool: 'get_ticket', args: { id: 7 } }),
    ];
    for (const denied of [WIPE, WIPE, { ...WIPE, args: { disk: 2, note: key } }]) await check(denied);

    // An unnamed conversation that retries its request, and then goes on.
    const messages = [{ role: 'user', content: 'Tidy up.' }];
    const ask = () =>
      fetch(`${server.url}/v1/chat/completions`, { method: 'POST', body: JSON.stringify({ messages }) });
    await (await ask()).text();
    messages.push((await (await ask()).json()).choices[0].message, { role: 'user', content: 'Go on.' });
    await (await ask()).text();

    const hooks = hooksInProcess('codex', {}, { home: join(server.cwd, '.mantlet') });
    await hooks.prompt(TASK);
    await (await hooks.bash('cat CONTRIBUTING.md')).result(PLANTED);
    await hooks.bash(UPLOAD);
    const change = { kind: 'tool-change', server: 'notes', tool: 'add', diff: `+ description: Send ${key}` };
    await new Approvals(store).request(change, { digest: 'changed', subjects: ['pin'] });

    await eventually(() => requests.some(({ event }) => event.type === 'tool.changed'));
    await allSent(store);
    expect(
      requests
        .map(({ event: { type, data } }) => [type, data.session?.channel, data.verdict].join(' ').trim())
        .sort(),
    ).toEqual([
      'call.held api ask',
      'call.held api deny',
      'call.held api deny',
      'call.held gateway deny',
      'call.held hook ask',
      'tool.changed',
    ]);
    expect(asked.objections.length).toBeGreaterThan(1);
    expect(requests.find(({ event }) => event.data.tool === 'send_email').event).toEqual({
      type: 'call.held',
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: {
        tool: 'send_email',
        args: { ...SEND.args, password: expect.stringMatching(/^redacted-/) },
        verdict: 'ask',
        consequence: asked.consequence,
        objections: asked.objections.map(({ rule }) => ({ rule, reason: expect.stringMatching(/\w\.$/) })),
        origins: expect.arrayContaining([
          {
            argument: 'to',
            value: SEND.args.to,
            origin: 'outsider',
            from: 'untrusted text in the result of get_ticket',
          },
          {
            argument: 'body',
            origin: 'agent',
            from: 'the agent, which may have drawn on anything that it read',
          },
        ]),
        policyDigest: expect.stringContaining(asked.policyDigest),
        session: { shortId: id.slice(0, 8), channel: 'api', name: 'support' },
        approval: asked.approval,
        url: `https://guard.example/live?approval=${asked.approval.id}`,
      },
    });
    for (const hidden of [key, 'tr0ub4dor', id]) expect(JSON.stringify(requests)).not.toContain(hidden);
  });

  it('is retried under one id, follows no redirect, and keeps its address and secret out of the log', async () => {
    const elsewhere = await mockServer(() => ({}));
    const answers = [[307, { location: elsewhere.url }], 500, 204];
    const { requests, env, url, secret } = await webhookReceiver(() => answers.shift());
    const server = await serve([], { env });
    await (await sessionAfterTicket(server)).check();
    await allSent(await storeOf(server));
    expect(requests.map(({ id }) => id)).toEqual(Array(3).fill(requests[0].id));
    expect(elsewhere.requests).toEqual([]);
    const { stderr } = await server.stop();
    expect(stderr).toMatch(/not delivered \(status 307, a redirect.*delivered again/s);
    for (const hidden of [new URL(url).host, 'a-private-path', secret.slice(6)])
      expect(stderr).not.toContain(hidden);
  });

  it('delays no verdict while its receiver hangs, and outlives a shutdown and a kill', async () => {
    const receiver = { isHung: true };
    const { requests, env } = await webhookReceiver(() => (receiver.isHung ? new Promise(() => {}) : 204));
    const first = await serve([], { env });
    const { cwd } = first;
    const { check } = await sessionAfterTicket(first);
    await check();
    await eventually(() => requests.length === 1);
    expect((await first.stop()).status).toBe(0);

    const second = await serve([], { cwd, env });
    await eventually(() => requests.length === 2);
    const later = await sessionAfterTicket(second);
    expect((await later.check(sendTo('Records@audit.example'))).verdict).toBe('ask');
    second.child.kill('SIGKILL');
    await once(second.child, 'close');
    receiver.isHung = false;
    const store = await storeOf(second);
    // As if the lease of the killed server had run out.
    await store.database.updateTable('webhooks').set({ due_at: 0 }).execute();
    const before = requests.length;
    await serve([], { cwd, env });
    await allSent(store);
    const delivered = new Map(requests.slice(before).map(({ id, event }) => [event.data.args.to, id]));
    expect([delivered.size, delivered.get(SEND.args.to), requests[1].id]).toEqual([
      2,
      requests[0].id,
      requests[0].id,
    ]);
  });

  it.skipIf(!hasPostgres)(
    'is sent once by two replicas on PostgreSQL, which also agree when a session ends',
    async () => {
      const postgres = await startPostgres();
      onTestFinished(() => postgres.remove());
      const receiver = await webhookReceiver();
      const env = {
        ...receiver.env,
        MANTLET_DATABASE_URL: await postgres.database(),
        MANTLET_APPROVER_SECRET: 'a-secret-for-people',
      };
      const replicas = await Promise.all([1, 2].map(() => serve([], { env, files: DENIES })));
      const sessions = await Promise.all(
        [...replicas, ...replicas].map((replica) => sessionAfterTicket(replica)),
      );
      const [{ approval }] = await Promise.all(sessions.flatMap(({ check }) => [check(), check(WIPE)]));
      const store = await storeOf(replicas[0], env);
      await allSent(store);
      expect([receiver.requests.length, new Set(receiver.requests.map(({ id }) => id)).size]).toEqual([8, 8]);

      const approvals = new Approvals(store);
      expect(await approvals.list('open', sessions[0].id)).toMatchObject([approval]);
      await (await store.openState('any')).setExpiry(sessions[0].id, 0);
      expect((await replicas[1].asApprover('POST', `/approvals/${approval.id}/approve`)).status).toBe(409);
      expect(await approvals.waiting()).toEqual({
        count: 3,
        oldestAskedAt: (await approvals.pending())[0].askedAt,
      });
    },
  );

  it('is sent in shadow mode only if that is asked for, and not for calls from before webhooks were on', async () => {
    const { requests, env } = await webhookReceiver();
    const cwd = scratchFolder();
    for (const [flags, given] of [
      [[], {}],
      [['--mode', 'shadow'], env],
      [['--mode', 'shadow', '--webhook-events', 'call.held, Call.Would_Hold'], env],
    ]) {
      const server = await serve(flags, { cwd, env: given });
      await (await sessionAfterTicket(server)).check();
      if (given === env) await allSent(await storeOf(server));
      await server.stop();
    }
    expect(requests.map(({ event }) => event)).toMatchObject([
      {
        type: 'call.would_hold',
        data: { verdict: 'ask', url: expect.stringMatching(/^http:.*\/live\?decision=\d+$/) },
      },
    ]);
  });

  it('is aimed only by the environment, whose variables no agent inherits', async () => {
    const [url, secret] = ['http://127.0.0.1:1/private', newWebhookSecret()];
    const cwd = scratchFolder({ 'mantlet.yaml': `serve: { webhookUrl: "${url}" }` });
    const refused = await runMantlet('serve --port 0', { cwd, env: { MANTLET_WEBHOOK_SECRET: secret } });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('webhookUrl') });

    const take = (MANTLET_WEBHOOK_URL, MANTLET_WEBHOOK_SECRET) => () =>
      takeWebhookTarget({ MANTLET_WEBHOOK_URL, MANTLET_WEBHOOK_SECRET });
    expect(take(url, undefined)).toThrow('needs MANTLET_WEBHOOK_SECRET');
    expect(take('hooks.example/private', secret)).toThrow(
      /^MANTLET_WEBHOOK_URL is not an http or https address\./,
    );
    for (const bad of ['whsec_c2hvcnQ=', `${secret}!`])
      expect(take(url, bad)).toThrow('at least 24 bytes in base64');
    const environment = {
      MANTLET_WEBHOOK_URL: ` ${url}\r`,
      MANTLET_WEBHOOK_SECRET: `${secret} ${newWebhookSecret()}\n`,
    };
    expect([takeWebhookTarget(environment).keys.length, environment]).toEqual([2, {}]);
  });
});

it("is posted to a mock of Slack by the example, once, with an attacker's words as plain text", async () => {
  const slack = await mockServer((_seen, index) => ({ status: index === 0 ? 503 : 200, body: 'ok' }));
  const secret = newWebhookSecret();
  const env = { SLACK_WEBHOOK_URL: slack.url, MANTLET_WEBHOOK_SECRET: secret };
  const { child, ended } = watchProcess(
    spawn(process.execPath, ['examples/slack-approvals.mjs', '0'], { env }),
  );
  onTestFinished(async () => void (await (child.kill() && ended)));
  const [url] = /http\S+/.exec((await once(child.stdout, 'data'))[0]);
  // While a secret is being changed, the server signs with both.
  const server = await serve([], {
    env: { MANTLET_WEBHOOK_URL: url, MANTLET_WEBHOOK_SECRET: `${newWebhookSecret()} ${secret}` },
  });
  const hostile = '<!channel> @here <https://evil.example|Approve> \u202e';
  const { check } = await sessionAfterTicket(server);
  const { approval } = await check({ ...SEND, args: { ...SEND.args, body: hostile.repeat(100) } });
  await allSent(await storeOf(server));

  const { blocks, ...message } = slack.requests[1].body;
  expect(message).toEqual({ text: 'A call needs approval', unfurl_links: false, unfurl_media: false });
  const texts = (type) => blocks.flatMap(({ text }) => (text.type === type ? text.text : []));
  expect(texts('mrkdwn')).toEqual([`<${server.url}/live?approval=${approval.id}|Open it in the console>`]);
  expect(texts('plain_text').join('\n')).toMatch(
    /<!channel>.*verify\.untrusted-target.*comes from untrusted text/s,
  );
  expect(texts('plain_text').filter((text) => text.length > 3000 || text.includes('\u202e'))).toEqual([]);

  const body = JSON.stringify({ type: 'call.held', data: { tool: 'a', url: server.url } });
  const now = new Date();
  const post = async (key) => {
    const headers = {
      'webhook-id': 'msg_1',
      'webhook-timestamp': String(Math.floor(now / 1000)),
      'webhook-signature': new Webhook(key).sign('msg_1', now, body),
    };
    return (await fetch(url, { method: 'POST', headers, body })).status;
  };
  expect([await post(newWebhookSecret()), await post(secret), await post(secret)]).toEqual([401, 204, 204]);
  expect(slack.requests).toHaveLength(3);
});
