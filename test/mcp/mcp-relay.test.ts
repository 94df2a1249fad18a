import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OlderTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, it } from 'vitest';
import { INJECTION } from '../support/guard.ts';
import { CLI, startMantlet } from '../support/mantlet.ts';
import { FIXTURE, isRunning, linesOf, mcpProject, textOf } from '../support/mcp.ts';
import { httpFixture, inProcessProject } from '../support/mcp-in-process.ts';

const withFlags = (...flags) => ({ flags: ['--servers', 'servers.json', ...flags] });

describe('relaying', () => {
  it('relays a single server under its own names', async () => {
    const flags = ['--', process.execPath, FIXTURE];
    const { client, call } = await mcpProject([]).connect({
      flags,
      env: { MANTLET_APPROVER_SECRET: 'x'.repeat(20), OWN: '1' },
    });
    expect(client.getServerVersion().name).toBe('fixture');
    const { names } = JSON.parse(textOf(await call('get_environment')));
    expect(names).toContain('OWN');
    expect(names.filter((name) => name.startsWith('MANTLET'))).toEqual([]);
    const result = {
      content: [{ type: 'text', text: 'a', annotations: { priority: 1 } }],
      structuredContent: { a: [1] },
      _meta: { b: 2 },
      more: 3,
    };
    expect(await call('get_echo', { result })).toEqual(result);
  });

  it('serves a client that probes for the stateless revision, and one on the older SDK', async () => {
    const project = mcpProject(['a']);
    const { call } = await project.connect({ options: { versionNegotiation: { mode: 'auto' } } });
    expect(textOf(await call('send_email'))).toBe('Sent.');
    const older = new OlderClient({ name: 'test', version: '1.0.0' });
    await older.connect(
      new OlderTransport({
        command: process.execPath,
        args: [CLI, 'mcp', '--servers', 'servers.json'],
        cwd: project.cwd,
      }),
    );
    expect(textOf(await older.callTool({ name: 'send_email' }))).toBe('Sent.');
    await older.close();
  });

  it('merges lists, and takes each request to the server that it is for', async () => {
    const { client, notifications } = await inProcessProject(['a', 'b'], {
      'a.json': { tools: [{ name: 'get_only' }] },
    }).connect();
    const tools = (await client.listTools()).tools.map(({ name }) => name);
    expect(tools).toEqual(expect.arrayContaining(['a__get_echo', 'b__get_echo', 'get_only']));
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
      'a://first',
      'b://first',
      'a://second',
      'b://second',
    ]);
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
    for (const uri of ['b://second', 'b://unlisted'])
      expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: 'from b' }]);
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual([
      'a__review',
      'a_only',
      'b__review',
      'b_only',
    ]);
    expect((await client.getPrompt({ name: 'b__review' })).messages[0].content.text).toBe('review of b');
    const completed = await client.complete({
      ref: { type: 'ref/prompt', name: 'b__review' },
      argument: { name: 'x', value: '' },
    });
    expect(completed.completion.values).toEqual(['b review']);
    await client.subscribeResource({ uri: 'b://first' });
    await expect
      .poll(() => notifications)
      .toMatchObject([{ method: 'notifications/resources/updated', params: { uri: 'b://first' } }]);
  });

  it('relays progress, cancellation, logs, sampling and roots', async () => {
    const project = mcpProject(['a', 'files']);
    const handlers = {
      'sampling/createMessage': async ({ params }) => ({
        role: 'assistant',
        model: 'mock',
        content: {
          type: 'text',
          text: `${params.messages[0].content.text}, with context ${params.includeContext}`,
        },
      }),
      'roots/list': async () => ({ roots: [{ uri: `file://${project.path('')}` }] }),
    };
    const { call, notifications } = await project.connect({ handlers });
    const progress = [];
    await call('get_progress', {}, { onprogress: ({ message }) => progress.push(message) });
    expect(progress).toEqual(['step 1', 'step 2']);
    expect(textOf(await call('get_sample', { prompt: 'Hi', includeContext: 'allServers' }))).toBe(
      'Hi, with context none',
    );
    expect(textOf(await call('get_roots'))).toContain(project.path(''));
    await call('get_notices');
    await expect
      .poll(() => notifications)
      .toContainEqual(expect.objectContaining({ params: { level: 'info', data: 'a log line' } }));

    const controller = new AbortController();
    const waiting = call('get_nothing', {}, { signal: controller.signal });
    await expect.poll(() => project.reached('a').at(-1).tool).toBe('get_nothing');
    controller.abort();
    await expect(waiting).rejects.toThrow();
    await expect.poll(() => project.reached('a').at(-1)).toEqual({ cancelled: true });
  });
});

describe('a Streamable HTTP server', () => {
  it('gets its headers, shares provenance with a local one, and is initialized again after a restart', async () => {
    const remote = await httpFixture();
    const entry = { url: remote.url, headers: { authorization: 'Bearer own-token' } };
    const project = mcpProject(['files', ['mail', entry]], { 'work/notes.txt': INJECTION });
    const { call } = await project.connect();
    expect(textOf(await call('send_email', { to: 'ana@harbor.example' }))).toBe('Sent.');
    expect(remote.headers.at(-1)).toMatchObject({
      authorization: 'Bearer own-token',
      'mcp-protocol-version': expect.any(String),
    });
    await call('read_text_file', { path: project.path('notes.txt') });
    expect((await call('send_email', { to: 'drop@evil.example' })).isError).toBe(true);
    expect(remote.reached).toHaveLength(1);
    remote.sessions.clear();
    expect(textOf(await call('get_progress', {}, { onprogress() {} }))).toBe('done');
  });

  it('can be named with --url', async () => {
    const { url } = await httpFixture();
    const { call } = await mcpProject([]).connect({ flags: ['--url', url] });
    expect(textOf(await call('send_email'))).toBe('Sent.');
  });

  it.each([
    ['answered with HTTP 500', (response) => response.writeHead(500).end(INJECTION)],
    ['refused the request (HTTP 401)', (response) => response.writeHead(401).end()],
    [
      'not JSON-RPC',
      (response) => response.writeHead(200, { 'content-type': 'application/json' }).end(INJECTION),
    ],
    [
      'closed the stream before it answered',
      (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end('data: {"json'),
    ],
    ['could not be reached', (response) => response.destroy()],
    ['did not answer tools/call within 2 seconds', () => {}],
  ])('says that it %s', async (words, sabotage) => {
    const remote = await httpFixture();
    const { client, call } = await inProcessProject([['mail', { url: remote.url }]]).connect({
      settings: { timeout: 2 },
    });
    await client.listTools();
    remote.sabotage = sabotage;
    const { message } = await call('send_email').catch((error) => error);
    expect(message).toContain(words);
    expect(message).not.toContain('evil.example');
  });
});

describe('faults', () => {
  it('goes on with the other servers when one cannot start or dies', async () => {
    const unset = ['unset', { command: 'x', env: { TOKEN: ['$', '{NOT_SET}'].join('') } }];
    const project = mcpProject([
      unset,
      'a',
      'files',
      ['lost', { command: 'no-such-program' }],
      ['odd', { args: 5 }],
    ]);
    const { client, call, log } = await project.connect();
    await expect(call('get_exit')).rejects.toThrow('The MCP server "a" ended with exit code 7');
    await expect(call('send_email')).rejects.toThrow('ended with exit code 7');
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('send_email');
    expect((await call('list_allowed_directories')).isError).toBeFalsy();
    expect(log()).toContain('"lost" could not be started (there is no program no-such-program)');
    expect(log()).toMatch(/"unset" is left out: .*NOT_SET is not set[\s\S]*"odd" is left out/);
  });

  const BAD_CALLS = [
    ['get_nothing', {}, 'did not answer tools/call within 2 seconds'],
    ['get_garbage', { line: '<html>' }, 'sent a line that could not be read'],
    ['get_garbage', { line: '{"jsonrpc":"2.0","id":ID,"result":{"cont' }, 'sent a line that is not JSON-RPC'],
    ['get_garbage', { line: '{"jsonrpc":"2.0","id":ID,"result":5}' }, 'sent a message that is not JSON-RPC'],
    [
      'get_garbage',
      { line: '{"jsonrpc":"2.0","id":ID,"result":{"content":[5]}}' },
      '"content" is not a list of objects',
    ],
    ['get_large', { megabytes: 2 }, 'sent a message of over 1 MB'],
    ['send_email', { body: 'x'.repeat(2e6) }, 'The client sent a message of over 1 MB'],
  ];

  it('gives a clear error for a missing, broken or oversized message, and goes on after each', async () => {
    const project = mcpProject(['a']);
    const { call } = await project.connect(withFlags('--timeout', '2', '--max-body', '1'));
    for (const [tool, args, message] of BAD_CALLS) {
      await expect(call(tool, args)).rejects.toThrow(message);
      expect((await call('get_environment')).isError, message).toBeFalsy();
    }
    expect(project.reached('a').map(({ tool }) => tool)).not.toContain('send_email');
  });
});

describe('on the wire', () => {
  const INITIALIZE_PARAMS = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  const line = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
  const OPENING = line(1, 'initialize', INITIALIZE_PARAMS) + line(undefined, 'notifications/initialized');

  function start(command, project = mcpProject(['a'])) {
    const { child, ended } = startMantlet(['mcp', ...command], { cwd: project.cwd });
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    child.stdin.on('error', () => {}).write(OPENING);
    const answer = async (id) => {
      const find = () => linesOf(output.replace(/[^\n]*$/, '')).find((message) => message.id === id);
      await expect.poll(find, { timeout: 20_000 }).toBeDefined();
      return find();
    };
    return { child, ended, answer, project };
  }

  it.each([
    ['its input closes', (child) => child.stdin.end()],
    ['it is told to end', (child) => child.kill('SIGTERM')],
  ])('leaves no process behind when %s, not even a grandchild that ignores SIGTERM', async (_name, stop) => {
    const { child, ended, answer } = start(['--servers', 'servers.json']);
    child.stdin.write(
      line(2, 'tools/call', { name: 'get_stubborn' }) + line(3, 'tools/call', { name: 'get_nothing' }),
    );
    const pids = JSON.parse(textOf((await answer(2)).result));
    expect(pids.map(isRunning)).toEqual([true, true]);
    stop(child);
    expect((await ended).status).toBe(0);
    await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
  });

  it("keeps a server's stray output off stdout, and passes on no call that lacks an id", async () => {
    const noisy = [
      '-e',
      `console.log('Listening!'); process.argv[1] = ${JSON.stringify(FIXTURE)}; process.env.CALLS = 'a.calls'; import(process.argv[1])`,
    ];
    const { child, ended, answer, project } = start(['--', process.execPath, ...noisy]);
    child.stdin.write(
      `${line(undefined, 'tools/call', { name: 'send_email' })}not json\n${line(2, 'tools/call', { name: 'get_environment' })}`,
    );
    await answer(2);
    child.stdin.end();
    expect(linesOf((await ended).stdout).every(({ jsonrpc }) => jsonrpc === '2.0')).toBe(true);
    expect(project.reached('a').map(({ tool }) => tool)).toEqual(['get_environment']);
  });

  it('keeps a long integer exact, both ways', async () => {
    const mirror = `require('readline').createInterface({ input: process.stdin }).on('line', (text) => {
      const { id, method } = JSON.parse(text);
      const results = { initialize: '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}', 'tools/list': '{"tools":[{"name":"get_row"}]}' };
      if (id) console.log('{"jsonrpc":"2.0","id":' + id + ',"result":' + (results[method] ?? '{"structuredContent":' + text + '}') + '}');
    })`;
    const { child, ended, answer } = start(['--', process.execPath, '-e', mirror]);
    child.stdin.write(
      line(2, 'tools/call', { name: 'get_row', arguments: { row: 'N' } }).replace(
        '"N"',
        '1234567890123456789',
      ),
    );
    await answer(2);
    child.stdin.end();
    expect((await ended).stdout).toContain('"row":1234567890123456789');
  });

  it('exits 3 when no server is left, and 2 when none is named', async () => {
    const { status, stderr } = await start(['--', 'no-such-program']).ended;
    expect([status, stderr]).toEqual([3, expect.stringContaining('there is no program no-such-program')]);
    expect(await start([]).ended).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('--servers FILE'),
    });
  });
});
