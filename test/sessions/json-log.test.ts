import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runMantlet, startMantlet } from '../support/mantlet.ts';
import { logOf, readTicket, TRACE_ID, TRACED } from '../support/monitoring.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';

it('logs warnings, held calls and edits of the policy, and leaves standard output to the URL', async () => {
  const files = { '.env': 'a stray line\n', 'mantlet.yaml': 'guard: {tools: {send_email: {tier: write}}}' };
  const server = await serve([], { files });
  const { step, sendMail } = await readTicket(server, TRACED);
  await step('actions', { tool: 'get_ticket' });
  const { rule, approval, policyDigest } = await sendMail();
  for (const policy of ['guard: [', 'guard: {mode: shadow}']) {
    writeFileSync(join(server.cwd, 'mantlet.yaml'), policy);
    await step('actions', { tool: 'get_ticket' });
  }
  await (await readTicket(server)).sendMail();
  const { stdout, stderr } = await server.stop();

  expect(JSON.parse(stdout)).toEqual({ url: server.url });
  const [warning, held, ...rest] = logOf(stderr);
  expect(warning).toMatchObject({ level: 'warn', message: expect.stringMatching(/^\.env:1: line 1/) });
  expect(held).toMatchObject({
    level: 'warn',
    time: new Date(held.time).toISOString(),
    message: `Held send_email: ask (${rule}), approval ${approval.id}.`,
    event: 'held',
    verdict: 'ask',
    rule,
    tool: 'send_email',
    approvalId: approval.id,
    policyDigest,
    traceId: TRACE_ID,
  });
  expect(rest).toMatchObject([
    { level: 'error', message: expect.stringContaining('rejected') },
    { level: 'info', message: expect.stringContaining('now applies') },
    { level: 'info', message: `Would have held an unlisted tool (${rule}).`, shadowVerdict: 'ask' },
  ]);
});

const IN_FILE = { 'mantlet.yaml': 'serve: {logFormat: json}\nguard: {mode: sometimes}' };

it.each([
  ['--json --nope', {}, "unknown option '--nope'"],
  ['--log-format=json --port 70000', {}, '--port'],
  ['--host 0.0.0.0', { '.env': 'MANTLET_LOG_FORMAT=JSON\r\n' }, 'needs a token'],
  ['--port 0', IN_FILE, 'mantlet.yaml:2'],
  ['--json --log-format xml', {}, '--log-format'],
])('reports in JSON why it cannot start with %s', async (flags, files, problem) => {
  const { status, stderr } = await runMantlet(`serve ${flags}`, { cwd: scratchFolder(files) });
  expect([status, logOf(stderr)]).toMatchObject([
    2,
    [{ level: 'error', message: expect.stringContaining(problem) }],
  ]);
});

it('writes text if that is asked for, even with --json', async () => {
  const cwd = scratchFolder({ ...IN_FILE, '.env': 'a stray line\n' });
  const { stderr } = await runMantlet('serve --json --log-format text', { cwd });
  expect(stderr).toMatch(/^mantlet: .*mantlet\.yaml:2/m);
  expect(stderr.match(/^mantlet: warning: \.env:1/gm)).toHaveLength(1);
});

it("puts the banner, Node's warnings and a crash in JSON too, without the crash's message", async () => {
  const crash = `process.on('SIGUSR2', () => {
    process.emitWarning('A library is old.');
    setImmediate(() => JSON.parse('private text'));
  });`;
  const env = { NODE_OPTIONS: '--require ./crash.cjs' };
  const cwd = scratchFolder({ 'crash.cjs': crash });
  const { child, ended } = startMantlet('serve --port 0 --log-format json', { cwd, env });
  await once(child.stderr, 'data');
  child.kill('SIGUSR2');
  const { status, stderr } = await ended;
  const log = logOf(stderr).map(({ level, message }) => `${level} ${message}`);
  expect(status).not.toBe(0);
  expect(log[0]).toMatch(/^info Mantlet is listening on http/);
  expect(log.slice(-2)).toEqual([
    expect.stringMatching(/^warn .*A library is old/),
    expect.stringMatching(/^error The server failed: SyntaxError at .*crash\.cjs:3/),
  ]);
  expect(stderr).not.toContain('private');
});
