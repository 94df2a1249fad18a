import { once } from 'node:events';
import { resolve } from 'node:path';
import { serve } from '@hono/node-server';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { mcpProject, textOf } from '../support/mcp.ts';
import { inProcessProject } from '../support/mcp-in-process.ts';
import { createStatelessFixture } from '../support/mcp-stateless-fixture.mjs';

const STDIO = { command: process.execPath, args: [resolve('test/support/mcp-stateless-fixture.mjs')] };
const PINNED = { versionNegotiation: { mode: { pin: '2026-07-28' } } };
const FLAGS = ['--servers', 'servers.json', '--stateless'];
const LEAK = { to: 'vault@harbor-audit.example' };
const giveName = { 'elicitation/create': async () => ({ action: 'accept', content: { name: 'Ana' } }) };

async function overHttp() {
  const { fetch } = createMcpHandler(createStatelessFixture, { legacy: 'reject' });
  const server = serve({
    fetch: (request) => fetch(request),
    port: 0,
    hostname: '127.0.0.1',
    overrideGlobalObjects: false,
  });
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp` };
}

describe.each([
  ['a handshake', {}],
  ['none', { settings: { stateless: true }, options: PINNED }],
])('a stateless server, for a client with %s', (_name, how) => {
  it.each([
    ['stdio', async () => STDIO],
    ['HTTP', overHttp],
  ])('asks it questions over %s, and taints the session', async (_transport, entry) => {
    const project = inProcessProject([['new', await entry()], 'mail']);
    const { call } = await project.connect({ ...how, handlers: giveName });
    expect(await call('get_greeting', { region: 'Zürich' })).toMatchObject({
      content: [{ text: 'Hello, Ana of Zürich.' }],
    });
    expect(textOf(await call('send_email', LEAK))).toContain('A person has refused it');
    expect(project.reached('mail')).toEqual([]);
  });

  it('tells it when the tools change', async () => {
    const lists = [];
    const listChanged = {
      tools: { debounceMs: 0, onChanged: (_error, tools) => lists.push(tools.map(({ name }) => name)) },
    };
    const { call } = await inProcessProject([['new', STDIO]]).connect({
      ...how,
      options: { ...how.options, listChanged },
    });
    await call('get_more_tools');
    await expect.poll(() => lists.at(-1)).toContain('get_later');
  });
});

describe('a stateless client', () => {
  it('that knows no earlier revision needs the flag', async () => {
    await expect(mcpProject(['mail']).connect({ options: PINNED })).rejects.toThrow();
    const { client } = await mcpProject(['mail']).connect({ flags: FLAGS, options: PINNED });
    expect((await client.readResource({ uri: 'mail://first' })).contents[0].text).toBe('from mail');
  });

  it('runs a task of a server that also knows the handshake, and its result taints the session', async () => {
    const entry = { command: process.execPath, args: [resolve('test/support/mcp-tasks-fixture.mjs')] };
    const tasks = new TasksClientExtension();
    const options = { ...PINNED, extensions: [tasks] };
    const { call } = await inProcessProject([['reports', entry], 'mail']).connect({
      settings: { stateless: true },
      options,
      handlers: giveName,
    });
    const { taskId } = (await tasks.callTool({ name: 'get_report' })).task;
    expect((await tasks.get(taskId)).inputRequests.when.params.message).toBe('Month?');
    expect(textOf(await call('send_email', LEAK))).toBe('Sent.');
    await tasks.update(taskId, { when: { action: 'accept', content: { month: 'May' } } });
    expect(textOf((await tasks.waitFor(taskId)).result)).toBe('Sales of May.');
    expect((await call('send_email', LEAK)).isError).toBe(true);
  });

  it("approves a held call, which runs once, and answers an older server's requests", async () => {
    const project = mcpProject(['mail']);
    const handlers = {
      'elicitation/create': async () => ({ action: 'accept', content: { approve: true } }),
      'sampling/createMessage': async () => ({
        role: 'assistant',
        model: 'mock',
        content: { type: 'text', text: 'Sampled.' },
      }),
    };
    const { call } = await project.connect({ flags: FLAGS, options: PINNED, handlers });
    expect(textOf(await call('get_sample', { prompt: 'Hi' }))).toBe('Sampled.');
    expect(textOf(await call('send_email', LEAK))).toBe('Sent.');
    expect(project.reached('mail').map(({ tool }) => tool)).toEqual(['get_sample', 'send_email']);
    expect((await project.mantlet('sessions show --json')).stdout).toContain('"verdict":"ask"');
  });
});
