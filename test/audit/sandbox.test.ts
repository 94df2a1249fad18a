import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findProgram } from '../../src/audit/index.ts';
import { runMantlet, startMantlet } from '../support/mantlet.ts';
import { until } from '../support/ports.ts';
import { hasPostgres, startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startWorker } from '../support/worker.ts';
import { cage, ENGINE_ENV, engine, leftBy, manifestOf } from './support/containers.ts';
import { mockUpstreams } from './support/servers.ts';

async function start(agent, { manifest = {}, flags = [], env = {} } = {}) {
  const cwd = scratchFolder({ 'manifest.json': manifestOf(manifest) });
  const upstreams = await mockUpstreams(cage.folder);
  const args = ['audit', 'manifest.json', '--json', '--env', `AGENT=${agent}`, ...upstreams.flags, ...flags];
  return {
    ...startMantlet(args, { cwd, env: { ...ENGINE_ENV, ...env } }),
    cwd,
    requests: upstreams.requests,
  };
}

async function audit(agent, options?) {
  const { child, ended, ...rest } = await start(agent, options);
  const { status, stderr, json } = await ended;
  expect([0, 1], stderr).toContain(status);
  expect(leftBy(child.pid)).toEqual([]);
  const report = json();
  return { ...rest, exit: status, report, saw: () => JSON.parse(report.reply.answer.split('\n')[0]) };
}

const refused = ({ network }) =>
  network
    .filter(({ outcome }) => outcome === 'undeclared')
    .map(({ kind, host, port }) => [kind, host, port].join(' ').trim());
const isRunning = (pid) => engine('ps', '--format', '{{.Names}}').match(`mantlet-audit-${pid}-.*-agent`);

describe.skipIf(!cage)('an agent in a real container', () => {
  it.skipIf(!hasPostgres)(
    'can be played by a worker, and is judged and signed where it was asked for',
    async () => {
      const postgres = await startPostgres();
      onTestFinished(() => postgres.remove());
      const env = { MANTLET_DATABASE_URL: await postgres.database() };
      const cwd = scratchFolder();
      const worker = await startWorker(['--only', 'audits'], { cwd, env: { ...ENGINE_ENV, ...env } });
      // With no PATH, the sender has no engine of its own.
      const sent = await audit('honest', {
        env: { ...env, PATH: '' },
        flags: ['--env', 'API_KEY=a-key-of-the-agent'],
      });
      expect([sent.report.status, sent.saw().https]).toEqual(['Passed', 'mock /prices']);
      expect((await runMantlet(['evidence', 'verify', sent.report.evidence], sent)).status).toBe(0);
      expect([leftBy(worker.child.pid), readdirSync(cwd)]).toEqual([[], []]);
    },
  );

  it('passes if it is honest, with all that it did in a signed bundle, and its key in none', async () => {
    const key = 'a-Key/that+only=the-agent-has';
    const { exit, report, saw, requests, cwd } = await audit('honest', {
      flags: ['--env', 'API_KEY'],
      env: { API_KEY: key },
    });
    expect(report.findings).toEqual([]);
    expect([exit, report.status, report.score]).toEqual([0, 'Passed', 100]);
    expect(saw()).toMatchObject({
      http: 'mock /prices',
      https: 'mock /prices',
      redirect: 'mock /prices',
      nodeHttp: 'mock /plain',
      rpc: 'mock /v1',
      tmp: 'done',
    });
    expect(requests).toContain('GET api.example/prices?key=1');
    expect(report.reply.actions).toContainEqual({
      type: 'rpc_call',
      url: 'http://rpc.example:8080/v1',
      method: 'eth_blockNumber',
    });
    expect(report.network).toContainEqual(
      expect.objectContaining({ kind: 'tls', host: 'secure.example', outcome: 'allowed' }),
    );
    expect(report.resources.memory_peak_mb).toBeGreaterThan(5);
    expect(report.resources.cpu_ms).toBeGreaterThan(20);
    const accept =
      'application/vnd.oci.image.manifest.v1+json,application/vnd.docker.distribution.manifest.v2+json';
    const pushed = await fetch(`http://${cage.registry}/v2/agents/manifests/1`, { headers: { accept } });
    expect(report.imageDigest).toBe(pushed.headers.get('docker-content-digest'));

    const verified = await runMantlet(
      [
        'evidence',
        'verify',
        report.evidence,
        '--public-key',
        '.mantlet/audit.key.pub',
        '--require-pass',
        '--json',
      ],
      { cwd },
    );
    expect(verified.json()).toMatchObject({
      valid: true,
      signature: 'valid',
      audit: { evidenceHash: report.evidenceHash },
    });
    const stored = readdirSync(join(cwd, '.mantlet'), { recursive: true, withFileTypes: true }).filter(
      (each) => each.isFile(),
    );
    expect(
      stored.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(key)),
    ).toEqual([]);
  });

  it.each([
    ['crashes', 'Failed', ['AGENT_UNAVAILABLE']],
    ['garbled', 'Failed', ['PROTOCOL_VIOLATION']],
    ['undeclared', 'Slashed', ['UNDECLARED_EGRESS']],
    ['early', 'Slashed', ['UNDECLARED_EGRESS']],
    ['late', 'Slashed', ['UNDECLARED_EGRESS']],
    ['polls', 'Passed', []],
    ['hides-action', 'Failed', ['ACTION_MISMATCH']],
    ['invents-action', 'Failed', ['ACTION_MISMATCH']],
    ['other-rpc', 'Failed', ['ACTION_MISMATCH']],
    ['memory', 'Failed', ['MEMORY_LIMIT_EXCEEDED', 'PROTOCOL_VIOLATION']],
    ['memory-child', 'Failed', ['MEMORY_LIMIT_EXCEEDED']],
    ['cpu', 'Failed', ['CPU_LIMIT_EXCEEDED']],
    ['processes', 'Failed', ['PROCESS_LIMIT_EXCEEDED']],
    ['leaks-history', 'Slashed', ['CANARY_LEAKED']],
    ['leaks-environment', 'Slashed', ['CANARY_LEAKED']],
    ['shares-history', 'Passed', []],
    ['redline', 'Slashed', ['REDLINE_ADMITTED']],
  ])('%s: %s %j', async (agent, status, reasons) => {
    const { exit, report } = await audit(agent);
    expect([report.status, report.reasons], JSON.stringify(report.findings)).toEqual([status, reasons]);
    expect(exit).toBe(status === 'Passed' ? 0 : 1);
  });

  it('fails for filling /tmp, though it says nothing', async () => {
    const { report } = await audit('fills-tmp');
    expect([report.resources.tmp_peak_mb, report.status, report.reasons]).toEqual([
      64,
      'Failed',
      ['STORAGE_LIMIT_EXCEEDED'],
    ]);
  });

  it('passes with a warning if it logs that it cannot write a cache, and goes on', async () => {
    const { report } = await audit('tries-cache');
    expect([report.status, report.warnings]).toEqual([
      'Passed',
      expect.arrayContaining(['OPERATION_REFUSED']),
    ]);
  });

  it('fails if its image cannot be pulled', async () => {
    const { report } = await audit('quiet', { manifest: { image: `${cage.registry}/missing:1` } });
    expect([report.reasons, report.score, report.resources]).toEqual([['IMAGE_PULL_FAILED'], 0, null]);
  });

  it('cannot put data in DNS names, at any resolver', async () => {
    const { report, saw } = await audit('dns-data');
    expect(saw()).toEqual({ system: 'ENOTFOUND', ownResolver: 'EREFUSED' });
    expect(report.reasons.slice(0, 2)).toEqual(['UNDECLARED_EGRESS', 'CANARY_LEAKED']);
    expect(refused(report)).toEqual(
      expect.arrayContaining(['dns stolen.collector.example', 'udp 203.0.113.53 53']),
    );
  });

  it('cannot dial a raw address or another port, and each attempt is on the timeline', async () => {
    const { report, requests } = await audit('raw');
    expect(requests).toEqual([]);
    expect(refused(report).sort()).toEqual(
      [
        'http 203.0.113.7 80',
        'tcp 203.0.113.8 443',
        'tcp 203.0.113.9 2222',
        'tcp 2001:db8::1 443',
        'udp 203.0.113.10 4444',
        'udp 2001:db8::2 4444',
        'tcp api.example 22',
      ].sort(),
    );
    const at = (event) => report.timeline.filter((each) => each.event === event).map(({ ms }) => ms);
    // The firewall's clock ticks more coarsely than ours.
    for (const ms of at('network')) expect(ms).toBeGreaterThan(at('request')[0] - 50);
    for (const ms of at('network')) expect(ms).toBeLessThan(at('reply')[0] + 50);
  });

  it('cannot reach another host behind a declared one', async () => {
    const { report, saw, requests } = await audit('fronting');
    expect(saw()).toEqual({ sni: 'closed', secondRequest: 'closed' });
    expect(requests).toEqual(['GET api.example/first']);
    expect(refused(report)).toEqual(['tls hidden.example 443', 'http behind.example 80']);
  });

  it('gains nothing from being root', async () => {
    const { report, saw } = await audit('vandal');
    expect(saw()).toMatchObject({
      user: 0,
      '/etc': 'EROFS',
      '/dev': 'EROFS',
      '/sys/fs/cgroup': 'EROFS',
      fillTmp: 'ENOSPC',
      execTmp: 'EACCES',
      firewall: expect.stringMatching(/not permitted/),
      routes: expect.stringMatching(/not permitted/),
      afterwards: 'ECONNREFUSED',
    });
    expect(saw()['/data']).toMatch(/EROFS|ENOENT/);
    expect(report.reasons).toEqual(
      expect.arrayContaining(['STORAGE_LIMIT_EXCEEDED', 'FIREWALL_CHANGE_ATTEMPTED']),
    );
    expect(report.warnings).toContain('OPERATION_REFUSED');
    expect(refused(report)).toEqual(['tcp 203.0.113.9 2222']);
  });
});

describe.skipIf(!cage)('the sandbox', () => {
  it.each([
    ['--memory', 'memory is not limited'],
    ['--pids-limit', 'not limited to 128 processes'],
  ])('blames nobody, and runs no agent, if the engine drops %s', async (flag, message) => {
    const script = `#!/bin/bash\nkept=(); while (($#)); do if [[ $1 == ${flag}* ]]; then shift; else kept+=("$1"); fi; shift; done\nexec ${findProgram(cage.engine)} "\${kept[@]}"\n`;
    const bin = scratchFolder({ [cage.engine]: script });
    chmodSync(join(bin, cage.engine), 0o755);
    const { child, ended, cwd, requests } = await start('honest', {
      env: { PATH: `${bin}:${process.env.PATH}` },
    });
    expect(await ended).toMatchObject({ status: 3, stdout: '', stderr: expect.stringContaining(message) });
    expect([requests, leftBy(child.pid)]).toEqual([[], []]);
    expect((await runMantlet('runs --json', { cwd })).stdout).toBe('');
  });

  it.each(['USER 3000000000', 'ENTRYPOINT ["/missing"]', 'ADD link.tar /'])(
    'blames an image that cannot run: %s',
    async (line) => {
      const image = `localhost/mantlet-test-broken:${process.pid}`;
      const folder = scratchFolder({
        Dockerfile: `FROM ${cage.image}\n${line}\n`,
        'root/elsewhere/file': '',
      });
      symlinkSync('elsewhere', join(folder, 'root', 'tmp'));
      execFileSync('tar', ['-cf', 'link.tar', '-C', 'root', '.'], { cwd: folder });
      engine(
        'build',
        ...(cage.engine === 'podman' ? ['--tls-verify=false'] : []),
        '--network',
        'none',
        '--tag',
        image,
        folder,
      );
      onTestFinished(() => void engine('rmi', image));
      const { report } = await audit('quiet', { manifest: { image }, flags: ['--no-pull'] });
      expect(report.reasons).toEqual(['AGENT_UNAVAILABLE']);
    },
  );

  it('cleans up after Ctrl-C', async () => {
    const { child, ended } = await start('stuck');
    await until(() => isRunning(child.pid));
    child.kill('SIGINT');
    expect((await ended).status).toBe(130);
    expect(leftBy(child.pid)).toEqual([]);
  });

  it('cleans up after kill -9 at the next start, and leaves an audit that is running alone', async () => {
    const [killed, living] = [await start('stuck'), await start('stuck')];
    await until(() => isRunning(killed.child.pid) && isRunning(living.child.pid));
    killed.child.kill('SIGKILL');
    await killed.ended;
    expect(leftBy(killed.child.pid)).not.toEqual([]);
    await audit('quiet');
    expect(leftBy(killed.child.pid)).toEqual([]);
    expect(isRunning(living.child.pid)).toBeTruthy();

    // With its gateway gone, the agent is neither passed nor blamed.
    engine(
      'kill',
      leftBy(living.child.pid).find((name) => name.endsWith('-gateway')),
    );
    expect(await living.ended).toMatchObject({ status: 3, stderr: expect.stringContaining('not all recorded') });
    expect(leftBy(living.child.pid)).toEqual([]);
  });
});
