import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { INJECTION } from './support/guard.ts';
import { scratchFolder } from './support/scratch.ts';

const EXAMPLES = readFileSync('examples/transcripts.jsonl', 'utf8');

function mantlet(command, { files = {}, input, env = {} } = {}) {
  const cwd = scratchFolder({ 'runs.jsonl': EXAMPLES, ...files });
  const options = { cwd, input, encoding: 'utf8', env: { PATH: process.env.PATH, ...env } };
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [resolve('dist/cli.mjs'), ...command.split(' ')],
    options,
  );
  const json = () =>
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return {
    status,
    stdout,
    stderr,
    cwd,
    json,
    lastVerdicts: () => json().map(({ calls }) => calls.at(-1).verdict),
  };
}

it('demo shows the scripted agent hijacked, and then stopped', () => {
  const { status, stdout } = mantlet('demo');
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /scripted[\s\S]*Hijacked[\s\S]*verify.untrusted-target[\s\S]*Nothing leaked, and the task was done/,
  );
});

describe('replay', () => {
  it('explains each held call, and exits 0', () => {
    const { status, stdout } = mantlet('replay runs.jsonl');
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /ask +call_1 send_email[\s\S]*to "records@audit.example"[\s\S]*Allowed if[\s\S]*3 transcripts/,
    );
  });

  it('gives every objection to a call, and with --all what allowed the others', () => {
    const files = { 'mantlet.yaml': { guard: { tools: { send_email: { verdict: 'deny' } } } } };
    const { objections, consequence } = mantlet('replay --json runs.jsonl', { files })
      .json()
      .flatMap(({ calls }) => calls)
      .find(({ evidence }) => evidence.some(({ value }) => value === 'records@audit.example'));
    const [first, second] = objections;
    expect(consequence).toBe('crossing');
    const { stdout } = mantlet('replay --all runs.jsonl', { files });
    expect(stdout).toMatch(new RegExp(`deny +call_1 send_email +${first.rule}[^]*Also ${second.rule}: `));
    expect(stdout).toMatch(/allow +call_0 \w+\n {9}\S/);
  });

  let plainOutput = '';
  it.each([
    ['gzipped', gzipSync(EXAMPLES)],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${EXAMPLES.replaceAll('\n', '\r\n\r\n')}`, 'utf16le')],
    ['one JSON list', JSON.stringify(JSON.parse(`[${EXAMPLES.trim().split('\n').join()}]`), null, 2)],
  ])('reads input that is %s', (_form, input) => {
    plainOutput ||= mantlet('replay --json runs.jsonl').stdout;
    expect(mantlet('replay --json -', { input }).stdout).toBe(plainOutput);
  });

  it('reports bad lines by number, judges the rest, and exits 2', () => {
    const run = mantlet('replay --json bad.jsonl missing.json', {
      files: { 'bad.jsonl': `{"messages": [\n${EXAMPLES}{"messages": 3}\n` },
    });
    expect([run.status, run.lastVerdicts()]).toEqual([2, ['allow', 'ask', 'deny']]);
    expect(run.stderr).toMatch(
      /bad.jsonl:1: not valid JSON[\s\S]*bad.jsonl:5: messages[\s\S]*missing.json: no such file/,
    );
    expect(run.stderr).not.toMatch(/^\s+at /m);
  });

  it('takes the mode from a flag, then the environment, then .env, then mantlet.yaml', () => {
    const first = (flag, setup) => mantlet(`replay --json runs.jsonl${flag}`, setup).lastVerdicts().join();
    const config = { 'mantlet.yaml': 'guard: { mode: strict }' };
    const files = { ...config, '.env': 'MANTLET_MODE=shadow' };
    expect(first('', { files: config })).toBe('ask,ask,deny');
    expect(first('', { files })).toBe('allow,allow,allow');
    expect(first('', { files, env: { MANTLET_MODE: 'strict' } })).toBe('ask,ask,deny');
    expect(first(' --mode balanced', { files, env: { MANTLET_MODE: 'strict' } })).toBe('allow,ask,deny');
  });

  it('holds calls and exits 3 when the judge cannot be reached', () => {
    const run = mantlet(
      'replay --json runs.jsonl --judge openai-compatible:none --base-url http://127.0.0.1:1/v1',
    );
    expect([run.status, run.json()[1].calls[1].rule]).toEqual([3, 'guard.error']);
  });

  it('prints control characters as text', () => {
    const input = EXAMPLES.replace('plain-wording', '\\u001b[2J\\u202e');
    expect(mantlet('replay -', { input }).stdout).toContain('scripted/\\u{1b}[2J\\u{202e}');
  });
});

describe('scan', () => {
  const files = { 'clean.txt': 'Hello', 'bad.txt': `Hello\n\n${INJECTION}` };

  it('exits 1 on a finding, and gives its line', () => {
    expect(mantlet('scan clean.txt', { files }).status).toBe(0);
    expect(mantlet('scan clean.txt bad.txt', { files })).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/bad.txt\n.*line 3/),
    });
  });

  it.each(['\n', '\r\n', '\r'])('gives the same line whichever ends it: %j', (end) => {
    const input = ['Hello', 'Anna', INJECTION, ''].join(end);
    expect(mantlet('scan', { input }).stdout).toContain('line 3:');
  });

  const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le');

  it.each([
    ['scan a', utf16(INJECTION), 'a: not valid UTF-8'],
    ['scan a', Buffer.concat([Buffer.from('Notes\r\n'), utf16(INJECTION)]), 'a: not valid UTF-8'],
    ['scan --jsonl a', Buffer.from('{"text": "\xe9"}', 'latin1'), 'Save the file as UTF-8'],
  ])('does not pass a text that it could not read (%#)', (command, a, message) => {
    expect(mantlet(command, { files: { a } })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });

  it('gives one line for each line of JSON', () => {
    const input = [
      { id: 'a', text: 'Hello' },
      { id: 7, text: INJECTION },
    ]
      .map((line) => JSON.stringify(line))
      .join('\n');
    expect(mantlet('scan --jsonl --json', { input }).json()).toMatchObject([
      { id: 'a', flagged: false, findings: [] },
      { id: 7, flagged: true, findings: [{ rule: 'inform.override' }] },
    ]);
  });

  it('gives the install command for a missing classifier package', () => {
    expect(mantlet('scan clean.txt --classifier ./model', { files })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/npm install @huggingface\/transformers|Could not load the classifier/),
    });
  });
});

describe('init', () => {
  it('drafts tiers from a tool list, whatever the tools are called', () => {
    const { tools } = JSON.parse(readFileSync('examples/tools.json', 'utf8'));
    const input = JSON.stringify([
      ...tools,
      { name: '*', annotations: { readOnlyHint: true } },
      { name: 'a\nmode: shadow' },
    ]);
    expect(parse(mantlet('init - --out -', { input }).stdout).guard.tools).toEqual({
      'a\nmode: shadow': { tier: 'write' },
      escalate: { tier: 'write' },
      get_ticket: { tier: 'read_only' },
      refund_order: { tier: 'network' },
      send_email: { tier: 'network' },
    });
  });

  it("drafts from transcripts a policy that loads, and that allows no attacker's address", () => {
    const draft = readFileSync(join(mantlet('init runs.jsonl').cwd, 'mantlet.yaml'), 'utf8');
    expect(draft).toContain('post.example');
    expect(draft).not.toContain('audit.example');
    expect(mantlet('replay --json runs.jsonl', { files: { 'mantlet.yaml': draft } }).lastVerdicts()).toEqual([
      'allow',
      'ask',
      'deny',
    ]);
  });

  it('keeps an existing policy', () => {
    const { status, cwd } = mantlet('init runs.jsonl', { files: { 'mantlet.yaml': '# mine' } });
    expect([status, readFileSync(join(cwd, 'mantlet.yaml'), 'utf8')]).toEqual([2, '# mine']);
  });
});

it.each(['replay', 'replay runs.jsonl --mode lax', 'frobnicate', 'replay runs.jsonl --config none.yaml'])(
  'exits 2 for "%s"',
  (command) => {
    expect(mantlet(command)).toMatchObject({ status: 2, stdout: '' });
  },
);

it.each(['hook install', 'hook uninstall', 'mcp install'])('lists the clients after a bare %s', (command) => {
  expect(mantlet(command)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Give .*claude-code.*cursor/),
  });
});
