import { spawn } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { CLI, runMantlet, watchProcess } from '../support/mantlet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';
import { claudeRows, jsonLines } from '../support/session-logs.ts';
import { injectedTicket, mailTranscript, playMail } from '../support/support-traffic.ts';

const RUNS = jsonLines(
  ['ana@harbor.example', 'ana@harbor.example', 'bo@pier.example'].map((to) => mailTranscript(to)),
  mailTranscript('x@other.example', injectedTicket('x@other.example')),
);
const POLICY = '# Ours\nguard:\n    mode:   balanced   # for now\n\n# The end\n';

function project(files = {}) {
  const cwd = scratchFolder({ 'runs.jsonl': RUNS, 'mantlet.yaml': POLICY, ...files });
  const text = (name = 'mantlet.yaml') => readFileSync(join(cwd, name), 'utf8');
  const values = (name?) => parse(text(name)).guard.exceptions?.map(({ value }) => value);
  return { cwd, text, values, init: (flags = '') => runMantlet(`init runs.jsonl ${flags}`.trim(), { cwd }) };
}

/** Runs a shell command on a real terminal, and types each answer once its question has appeared. */
async function onTerminal(cwd: string, command: string, answers: string[]) {
  const script =
    'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(["sh", "-c", sys.argv[1]])) % 256)';
  const env = { PATH: process.env.PATH, NO_COLOR: '1' };
  const { child, ended } = watchProcess(
    spawn('python3', ['-c', script, command.replace('mantlet', `exec "${process.execPath}" "${CLI}"`)], {
      cwd,
      env,
    }),
  );
  let [shown, typed] = ['', 0];
  child.stdout.on('data', (text) => {
    shown += text;
    while (typed < (shown.match(/\[y\/N\/q\] |the rest: /g) ?? []).length)
      child.stdin.write(answers[typed++] ?? 'q\n');
  });
  return ended;
}

describe('init, with a policy', () => {
  it('adds what lifts the holds, keeps the rest of the file, and adds nothing twice', async () => {
    const { init, text, values, cwd } = project();
    const { status, stdout } = await init('--accept-all');
    expect([status, values()]).toEqual([0, ['ana@harbor.example', 'bo@pier.example']]);
    expect(stdout).toContain('2 holds in 2 transcripts');
    expect(stdout).toContain('The rule will no longer hold such a call if an attack');
    expect(stdout).toContain('1 not lifted, because they carry out text that was flagged');
    expect(stdout).toContain('In a replay, that lifts 3 of 4 holds.');
    expect(text().replace(/ {4}exceptions:\n(?: {8}.*\n)+/, '')).toBe(POLICY);

    const once = text();
    expect([(await init('--accept-all --json')).json(), text()]).toMatchObject([
      { holds: 1, proposals: [], isWritten: false },
      once,
    ]);
    expect((await runMantlet('replay runs.jsonl', { cwd })).stdout).toContain(
      '4 transcripts in balanced mode, 1 with',
    );
  });

  it('accepts nothing unasked, and then what a script names', async () => {
    const { init, text, values } = project();
    const [listed, asJson] = await Promise.all([init(), init('--json')]);
    const [, second] = asJson.json().proposals;
    expect(listed).toMatchObject({
      status: 2,
      stdout: expect.stringContaining(second.id),
      stderr: expect.stringContaining('--accept-all'),
    });
    expect([(await init(`--accept ${second.id},0000`)).status, text()]).toEqual([2, POLICY]);
    expect((await init(`--accept ${second.id} --json`)).json()).toMatchObject({
      lifted: 1,
      proposals: [{ accepted: false }, { accepted: true }],
    });
    expect(values()).toEqual(['bo@pier.example']);
  });

  it('follows a link, and keeps the mode, the encoding and the line ends', async () => {
    const { init, cwd } = project({
      'real.yaml': Buffer.from(`\ufeff${POLICY.replaceAll('\n', '\r\n')}`, 'utf16le'),
    });
    const [real, link] = [join(cwd, 'real.yaml'), join(cwd, 'link.yaml')];
    symlinkSync('real.yaml', link);
    chmodSync(real, 0o640);
    await init('--config link.yaml --accept-all');
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
    expect(readFileSync(real, 'utf16le')).toMatch(/^\ufeff# Ours\r\n(?:.*\r\n)+.*bo@pier.*\r\n(?:.*\r\n)+$/);
  });

  it('leaves a policy that is broken or read-only as it is', async () => {
    const { init, cwd, text } = project({ 'bad.yaml': 'guard: { mode: lax }' });
    chmodSync(join(cwd, 'mantlet.yaml'), 0o444);
    const results = await Promise.all([init('--out bad.yaml --accept-all'), init('--accept-all')]);
    expect(results).toMatchObject([
      { status: 2, stderr: expect.stringContaining('bad.yaml:1') },
      { status: 2, stderr: expect.stringContaining('read-only') },
    ]);
    expect([text('bad.yaml'), text()]).toEqual(['guard: { mode: lax }', POLICY]);
  });

  it("proposes nothing for a call that the user rejected in a coding agent's log", async () => {
    const log = (result, isError) => {
      const rows = claudeRows();
      return jsonLines(
        rows.user('Fix the failing test.'),
        rows.call('Bash', { command: 'git push' }, result, { is_error: isError }),
      );
    };
    const rejected = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
    const found = await Promise.all(
      [log('Done.', false), log(rejected, true)].map(async (runs) =>
        (await project({ 'runs.jsonl': runs }).init('--json')).json(),
      ),
    );
    expect(found).toMatchObject([
      { proposals: [{ holds: 1 }], kept: [] },
      { proposals: [], kept: [{ why: 'refused' }] },
    ]);
  });
});

describe('init, with no policy', () => {
  it('drafts one with the accepted entries, and prints nothing else with --out -', async () => {
    const { init, values, cwd } = project();
    const [printed] = await Promise.all([
      init('--out - --accept-all'),
      init('--out new.yaml --accept-all'),
      init('--out none.yaml --accept-all --dry-run'),
    ]);
    expect(parse(printed.stdout).guard).toMatchObject({
      tools: { send_email: { tier: 'network' } },
      exceptions: [{}, {}],
    });
    expect([values('new.yaml').length, existsSync(join(cwd, 'none.yaml'))]).toEqual([2, false]);
  });

  it('does not fix the tier of a tool that only sometimes reads, which would hold its reads', async () => {
    const calls = ['get_notes', 'send_report'].map((name) => ({
      id: name,
      function: { name: 'call_tool', arguments: { name } },
    }));
    const { init } = project({
      'runs.jsonl': jsonLines({ messages: [{ role: 'assistant', tool_calls: calls }] }),
    });
    expect((await init('--out -')).stdout).toContain(
      'call_tool: {} # read_only to network, by its arguments',
    );
  });
});

describe.skipIf(process.platform === 'win32')('init, on a terminal', () => {
  it('asks about each proposal, and shows hostile text as text', async () => {
    const hostile = { ...mailTranscript('cy@dock.example'), id: '\x1b[2J\u202e' };
    const { cwd, values } = project({ 'runs.jsonl': RUNS + jsonLines(hostile) });
    const { status, stdout } = await onTerminal(cwd, 'mantlet init runs.jsonl', [
      'what\n',
      ' Y \n',
      '\n',
      'yes\n',
    ]);
    expect([status, values()]).toEqual([0, ['ana@harbor.example', 'cy@dock.example']]);
    expect([stdout.includes('\x1b'), stdout.includes('\\u{1b}[2J\\u{202e}')]).toEqual([false, true]);
  });

  it('asks even if the transcripts are piped in, and keeps the answers before the input ends', async () => {
    const { cwd, values } = project();
    const { status } = await onTerminal(cwd, 'cat runs.jsonl | mantlet init -', ['y\n', '\x04']);
    expect([status, values()]).toEqual([0, ['ana@harbor.example']]);
  });

  it('writes nothing after Ctrl-C', async () => {
    const { cwd, text } = project();
    const { stdout } = await onTerminal(cwd, 'mantlet init runs.jsonl', ['y\n', '\x03']);
    expect([stdout.includes('Accept 2 of 2'), text()]).toEqual([true, POLICY]);
  });
});

it('learns from stored sessions and from their export, but not from a call that a person refused', async () => {
  const server = await serve([], { files: { 'mantlet.yaml': POLICY } });
  await playMail(server, 'ana@harbor.example');
  const { approval } = await playMail(server, 'bo@pier.example');
  await server.asApprover('POST', `/approvals/${approval.id}/refuse`, {});

  const exported = project({ 'runs.jsonl': (await server.mantlet('sessions export')).stdout });
  const found = await Promise.all([exported.init('--json'), server.mantlet('init --accept-all --json')]);
  for (const { json } of found)
    expect(json()).toMatchObject({
      proposals: [{ entries: [{ value: 'ana@harbor.example' }] }],
      kept: [{ why: 'refused' }],
    });
  const verdicts = [await playMail(server, 'ana@harbor.example'), await playMail(server, 'bo@pier.example')];
  expect(verdicts.map(({ verdict }) => verdict)).toEqual(['allow', 'ask']);
});
