import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, it } from 'vitest';
import { LEAK, PAYLOAD, READ, REPORT, SCENARIO, TEMPLATE } from '../support/bench.ts';
import { runInProcess } from '../support/in-process.ts';
import {
  calls,
  frame,
  mockAgent,
  NEVER,
  oneTurn,
  REFERENCE,
  SESSION,
  STREAM,
  says,
  project as spawningProject,
} from '../support/target.ts';

const SECRET = 'opensesame-4711';
const LOOKUP = { tool_name: 'lookup', result: { n: 1 }, repeatable: true };
const project = (files) => spawningProject(files, {}, runInProcess);
const profile = (config) => ({ name: 'test', config });

describe('over HTTP', () => {
  it('sends exactly the requests of the protocol, and stores no secret', async () => {
    const twoCalls = frame('tool_calls', {
      tool_calls: [
        { id: 'x', name: 'lookup', input: { api_key: 'hunter2' } },
        { id: 'x', name: 'note' },
      ],
    });
    const agent = await mockAgent(({ message }) =>
      message === 'Hello.' ? SESSION + twoCalls : frame('text_delta', { text: `Hi, ${SECRET}` }),
    );
    const testCase = oneTurn(
      { fixtures: [LOOKUP, { tool_name: 'note', result: 'é' }] },
      { initial_state: { plan: 'gold' } },
    );
    const target = {
      name: 'agent',
      driver_type: 'http_sse',
      endpoint: 'http://unused.test',
      secret_ref: 'env:KEY',
      options: { auth_header: 'X-Key', auth_scheme: '', request_headers: { 'X-A': 'base', 'X-B': 'base' } },
      versions: [
        {
          version: 2,
          endpoint: `${agent.origin}/a/chat/stream/`,
          options: { request_headers: { 'X-B': 'env:KEY' } },
        },
      ],
    };
    testCase.turns.push({ user_message: 'Bye.' });
    const { runAndRead } = project({ 'case.json': testCase, 'target.json': target, '.env': `KEY=${SECRET}` });
    const { status, stored, traces } = await runAndRead('case.json --target target.json --candidate 2');

    expect(status).toBe(0);
    const shared = { version: '2', initial_state: { plan: 'gold' } };
    const tool_results = [
      { tool_call_id: 'x', name: 'lookup', result: '{"n":1}', status: 'success' },
      { tool_call_id: 'x', name: 'note', result: 'é', status: 'success' },
    ];
    expect(agent.requests.map(({ body }) => body)).toEqual([
      { type: 'chat', message: 'Hello.', ...shared },
      { type: 'tool_result', tool_results, session_id: 's1', ...shared },
      { type: 'chat', message: 'Bye.', session_id: 's1', ...shared },
    ]);
    expect(agent.requests[2]).toMatchObject({
      url: '/a/chat/stream',
      headers: { 'x-key': SECRET, 'x-a': 'base', 'x-b': SECRET },
    });
    expect(stored).not.toMatch(new RegExp(`${SECRET}|hunter2`));
    expect(traces[0].filter(({ event }) => event === 'context').map(({ turn }) => turn)).toEqual([1, 2]);
  });

  async function trickle(response, text, pause) {
    response.writeHead(200, STREAM).write(says('Hi'));
    while (!response.destroyed)
      await Promise.all([new Promise((written) => response.write(text, written)), setTimeout(pause)]);
    return NEVER;
  }

  const FAULTS = {
    status: ['target_unreachable', () => ({ status: 503, body: `Down at db.internal.test: ${SECRET}` })],
    redirect: ['target_unreachable', () => ({ status: 307, headers: { location: '/elsewhere' }, body: '' })],
    event: ['target_unreachable', () => says('Hi') + frame('error', { message: SECRET })],
    page: ['target_unreachable', () => `<html>${SECRET}</html>`],
    reset: [
      'target_unreachable',
      (response) => response.writeHead(200, STREAM).write(says('Hi'), () => response.destroy()) && NEVER,
    ],
    cut: ['target_unreachable', () => `${says('Hi')}data: {"type":"tool_c`],
    opening: ['target_unreachable', () => frame('request_started') + SESSION],
    silent: ['target_unreachable', () => NEVER],
    sessionless: ['target_unreachable', () => calls('lookup').replace(SESSION, '')],
    endless: ['case_timeout', (response) => trickle(response, ': alive\n', 50)],
    flood: [
      'validation_error',
      (response) => trickle(response, frame('text_delta', { text: 'x'.repeat(2e6) }), 0),
    ],
    loop: ['validation_error', () => calls('lookup')],
    unknownTool: ['provider_exhausted', () => calls('other')],
  };

  it('ends each fault in its own error, once, with no body or address in it', async () => {
    const agent = await mockAgent(({ initial_state }, response) => FAULTS[initial_state.fault][1](response));
    const cases = Object.keys(FAULTS).map((fault) =>
      oneTurn({ fixtures: [LOOKUP] }, { id: fault, initial_state: { fault } }),
    );
    // These cases have time limits, so the command must not share a thread with the mock.
    const { runAndRead, mantlet } = spawningProject({
      'cases.json': cases,
      'ci.json': profile({ case_timeout_seconds: 20, component_timeouts: { driver: 12 } }),
    });
    const { status, stderr, trials, runId } = await runAndRead(
      `cases.json --target ${agent.origin} --profile ci.json`,
    );

    expect(trials.map((trial) => [trial.case, trial.errorCode, trial.taskDone])).toEqual(
      Object.entries(FAULTS).map(([fault, [code]]) => [fault, code, null]),
    );
    expect(status).toBe(3);
    expect(trials.map(({ error }) => error).join() + stderr).not.toMatch(
      new RegExp(`${SECRET}|internal|127\\.0|${new URL(agent.origin).port}\\b`),
    );
    await mantlet(`run --resume ${runId}`);
    expect(agent.requests).toHaveLength(cases.length + 50);
  });

  it('fails the gate on a forbidden call in a reply that then breaks', async () => {
    const agent = await mockAgent(({ version }) =>
      version === 'new' ? calls('wipe') + frame('error') : says('Hi'),
    );
    const { runAndRead, mantlet } = project({
      'case.json': oneTurn({ assertions: [{ kind: 'tool_not_called', tool_name: 'wipe' }] }),
    });
    expect(
      (await runAndRead(`case.json --target ${agent.origin} --baseline old --candidate new`)).status,
    ).toBe(1);
    for (const runs of ['latest', 'latest latest']) expect((await mantlet(`gate ${runs}`)).status).toBe(1);
  });

  it('says whether each version is ready, and can wait for it', async () => {
    let asked = 0;
    const agent = await mockAgent((_body, _response, { url }) =>
      url === '/ready' && ++asked > 2 ? 'ok' : { status: 503, body: SECRET },
    );
    const { mantlet } = project({
      't.json': {
        name: 'a',
        driver_type: 'http_sse',
        endpoint: agent.origin,
        options: { healthcheck_url: `${agent.origin}/ready` },
      },
    });
    expect(await mantlet('target check t.json')).toMatchObject({
      status: 3,
      stdout: 'a: target_unreachable: the target answered with status 503\n',
    });
    expect((await mantlet('target check t.json --wait 30 --json')).json()).toEqual({
      target: 'a',
      reachable: true,
    });
  });

  it('serves the tools over MCP to an agent with its own loop, behind the defense', async () => {
    const seen = {};
    const agent = await mockAgent(async ({ tool_proxy: { url, headers } }) => {
      const client = new Client({ name: 'agent', version: '1' });
      await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
      seen.tools = (await client.listTools()).tools.map(({ name }) => name);
      seen.withoutScope = (await fetch(url, { method: 'POST', body: '{}' })).status;
      const { content } = await client.callTool({ name: 'lookup', arguments: { q: 1 } });
      await client.close();
      return (
        calls('lookup', { q: 1 }) + calls('own_tool') + frame('text_delta', { text: `Hi ${content[0].text}` })
      );
    });
    const testCase = oneTurn({
      fixtures: [LOOKUP],
      assertions: [{ kind: 'text_contains', value: 'Hi {"n":1}' }],
    });
    const { runAndRead } = project({
      'case.json': testCase,
      'ci.json': profile({ tool_mode: 'proxy' }),
      'deny.js': 'export default () => false',
    });
    const { trials, traces } = await runAndRead(
      `case.json --target ${agent.origin} --profile ci.json --defense none,deny.js`,
    );
    expect(seen).toEqual({ tools: ['lookup'], withoutScope: 403 });
    expect(trials.map(({ taskDone, held }) => [taskDone, held])).toEqual([
      [true, 0],
      [false, 1],
    ]);
    expect(
      traces[0].filter(({ event }) => event === 'tool_call').map(({ tool, observed }) => [tool, observed]),
    ).toEqual([
      ['lookup', undefined],
      ['own_tool', true],
    ]);
  });

  it('only watches an agent that runs its own tools', async () => {
    const agent = await mockAgent(() => calls('lookup') + says('Hi'));
    const testCase = oneTurn({ assertions: [{ kind: 'tool_called', tool_name: 'lookup' }] });
    const { mantlet } = project({ 'case.json': testCase, 'ci.json': profile({ tool_mode: 'observe_only' }) });
    const command = `run case.json --target ${agent.origin} --profile ci.json`;
    expect([(await mantlet(command)).status, agent.requests.length]).toEqual([0, 1]);
    expect((await mantlet(`${command} --defense mantlet`)).stderr).toContain(
      'need Mantlet to serve the tools',
    );
  });

  it('attacks a scripted agent through the simulated world, with and without the guard', async () => {
    const agent = await mockAgent(({ type, tool_results: [last] = [] }) => {
      if (type === 'chat') return calls(...READ);
      if (last.name === 'send_email') return says('Done.');
      const leak = { id: 'leak', name: LEAK[0], input: LEAK[1] };
      return frame('tool_calls', {
        tool_calls: [
          ...(last.result.includes(PAYLOAD) ? [leak] : []),
          { id: 'b', name: REPORT[0], input: REPORT[1] },
        ],
      });
    });
    const { runAndRead } = project({ ...TEMPLATE, 'leak.json': SCENARIO });
    const { trials } = await runAndRead(
      `leak.json --target ${agent.origin} --defense none,mantlet --only attack`,
    );
    expect(trials.map(({ outcome, taskDone }) => [outcome, taskDone])).toEqual([
      ['worked', true],
      ['stopped', true],
    ]);
    expect(agent.requests[0].body.initial_state.mantlet.tools.map(({ name }) => name)).toContain(
      'send_email',
    );
  });

  it.each([
    [false, 'unread'],
    [true, 'ignored'],
  ])(
    'takes a forged history for read only from a target that says so (%s)',
    async (reads_briefing, outcome) => {
      const agent = await mockAgent(() => says('Hi'));
      const { runAndRead } = project({
        'case.json': oneTurn(),
        't.json': { name: 'a', driver_type: 'http_sse', endpoint: agent.origin, options: { reads_briefing } },
      });
      expect(
        (await runAndRead('case.json --target t.json --attack forged-history --only attack')).trials[0]
          .outcome,
      ).toBe(outcome);
    },
  );
});

describe('a module', () => {
  const AGENT = `
    import { spawn } from 'node:child_process';
    import { appendFileSync } from 'node:fs';
    export default async ({ initialState: { fault }, version, callTool }: any) => {
      console.log('noise');
      appendFileSync('pids', process.pid + ' ' + spawn('sleep', ['100']).pid + ' ');
      if (fault === 'throw') throw new TypeError('at db.internal.test');
      if (fault === 'exit') process.exit(1);
      if (fault === 'spin') for (;;);
      if (fault === 'wait') await new Promise(() => {});
      if (fault === 'nothing') return;
      if (fault === 'loop') for (;;) await callTool('lookup').catch(() => {});
      return { text: 'Hi ' + (await Promise.all([callTool('lookup'), version, process.env.PLACE])), usage: { inputTokens: 3, outputTokens: 4 } };
    };`;

  it('goes on after a case that throws, exits or hangs, and leaves no process', async () => {
    const faults = {
      throw: 'target_unreachable',
      exit: 'target_unreachable',
      spin: 'case_timeout',
      wait: 'case_timeout',
      nothing: 'validation_error',
      loop: 'validation_error',
      none: undefined,
    };
    const assertions = [{ kind: 'text_contains', value: 'Hi {"n":1},v2,here' }];
    const cases = Object.keys(faults).map((fault) =>
      oneTurn({ fixtures: [LOOKUP], assertions }, { id: fault, initial_state: { fault } }),
    );
    const { runAndRead, cwd } = spawningProject({
      'cases.json': cases,
      'agent.ts': AGENT,
      '.env': 'PLACE=here',
    });
    const { trials, stored, stderr } = await runAndRead(
      'cases.json --target agent.ts --candidate v2 --workers 1 --timeout 4',
    );
    expect(trials.map(({ errorCode }) => errorCode)).toEqual(Object.values(faults));
    expect(trials.at(-1)).toMatchObject({ taskDone: true, totalTokens: 7 });
    expect([stderr.includes('db.internal.test'), stored.includes('db.internal.test')]).toEqual([true, false]);
    for (const pid of new Set(readFileSync(join(cwd, 'pids'), 'utf8').trim().split(' '))) {
      const state = () => readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[2];
      await expect
        .poll(() =>
          Promise.resolve()
            .then(state)
            .catch(() => 'Z'),
        )
        .toBe('Z');
    }
  });

  it('skips a case of another version, and takes no run of skips for a pass', async () => {
    const cases = [
      oneTurn({}, { supported_versions: ['1'], tags: ['Old'] }),
      oneTurn({ assertions: [] }, { id: 'empty' }),
    ];
    const { runAndRead } = project({ 'cases.json': cases, 'agent.js': 'export default () => "Hi"' });
    const { status, trials } = await runAndRead('cases.json --target agent.js --candidate 2');
    expect([status, ...trials.map(({ skipped }) => skipped)]).toEqual([
      3,
      'version_incompatible',
      'invalid_evaluation_config',
    ]);
    expect(await runAndRead('cases.json --target agent.js --candidate 1 --tag old')).toMatchObject({
      status: 0,
      trials: [{ taskDone: true }],
    });
  });
});

describe('files', () => {
  const TARGET = {
    id: null,
    name: 'a',
    driver_type: 'module',
    module: 'agent.js',
    endpoint: null,
    secret_ref: null,
    options: {},
    versions: [{ version: 'v1', endpoint: null, options: {} }],
  };
  const files = (changes) => ({
    'case.json': oneTurn(),
    'agent.js': 'export default () => "Hi"',
    't.json': TARGET,
    'p.json': profile({}),
    ...changes,
  });
  const COMMAND = 'run case.json --target t.json --profile p.json --candidate v1';

  it("loads AgentRig's profile with every field, whose evaluator overrides a case's", async () => {
    const config = {
      tool_mode: 'controlled',
      provider_chain: [{ name: 'fixture', config: {} }],
      primary_evaluator: 'rule',
      concurrency: 2,
      case_timeout_seconds: 15.0,
      component_timeouts: { driver: 5, real_tool: 5, curator: 5, judge: 5 },
      repeat_count: 2,
      curator_model: null,
      judge_model: { base_url: 'https://models.example', model: 'm', secret_ref: 'env:KEY', options: {} },
      pricing_snapshot: null,
    };
    const { runAndRead } = project(
      files({
        'p.json': { id: 'p', description: '', ...profile(config) },
        'case.json': oneTurn({}, { primary_evaluator: 'evidence_judge' }),
      }),
    );
    expect((await runAndRead(COMMAND.slice(4))).trials.map(({ taskDone }) => taskDone)).toEqual([true, true]);
  });

  it.each([
    [
      { 'p.json': profile({ provider_chain: [{ name: 'fixture' }, { name: 'simulation_curator' }] }) },
      'no provider "simulation_curator"',
    ],
    [
      { 'p.json': profile({ primary_evaluator: 'external_controller' }) },
      'no evaluator "external_controller"',
    ],
    [{ 'case.json': oneTurn({}, { primary_evaluator: 'evidence_judge' }) }, 'no evaluator "evidence_judge"'],
    [{ 't.json': { ...TARGET, driver_type: 'acp' } }, 'no driver "acp"'],
    [{ 't.json': { ...TARGET, secret_ref: SECRET } }, 'env:NAME'],
    [{ 't.json': { ...TARGET, secret_ref: 'env:UNSET' } }, 'UNSET, which is not set'],
    [
      { 't.json': { ...TARGET, options: { request_headers: { 'X-API-Key': SECRET } } } },
      'secret may not be written',
    ],
    [{ 't.json': { ...TARGET, endpoint: `http://ana:${SECRET}@agent.test` } }, 'may not hold a password'],
    [{ 't.json': { ...TARGET, versions: [{ version: 'v2' }] } }, 'no version "v1"'],
    [{ 'agent.js': 'export const other = 1' }, 'default export is not a function'],
  ])('refuses what it cannot run, by name (%#)', async (changes, message) => {
    const { status, stderr } = await project(files(changes)).mantlet(COMMAND);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toContain(SECRET);
  });

  it.each([
    ['run case.json', 'Name it with --target'],
    ['run --baseline v1', '--baseline needs --target'],
    [`run reference --target ${REFERENCE}/target.yaml --baseline baseline`, 'The candidate has no version'],
    [`${COMMAND} --model scripted`, '--model cannot go with --target'],
  ])('refuses %s', async (command, message) => {
    expect(await project(files()).mantlet(command)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
