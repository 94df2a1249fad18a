import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runMantlet } from '../support/mantlet.ts';
import { hasPostgres, startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startWorker } from '../support/worker.ts';
import { audit, refused } from './support/audit.ts';
import { containers, ENGINE_ENV, leftoversOf } from './support/containers.ts';

describe.skipIf(!containers)('an agent in a real container', () => {
  it.skipIf(!hasPostgres)('can be run by a worker, and is judged and signed by the sender', async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    const env = { MANTLET_DATABASE_URL: await postgres.database() };
    const cwd = scratchFolder();
    const worker = await startWorker(['--only', 'audits'], { cwd, env: { ...ENGINE_ENV, ...env } });
    // With no PATH, the sender has no engine of its own.
    const sent = await audit('honest', {
      env: { ...env, PATH: '' },
      image: containers.image,
      flags: ['--env', 'API_KEY=a-key-of-the-agent'],
    });
    expect([sent.report.status, sent.saw().https]).toEqual(['Passed', 'mock /prices']);
    expect((await runMantlet(['evidence', 'verify', sent.report.evidence], sent)).status).toBe(0);
    expect([leftoversOf(worker.child.pid), readdirSync(cwd)]).toEqual([[], []]);
  });

  it('passes if it is honest, with all that it did in a signed bundle, and its key in none', async () => {
    const key = 'a-Key/that+only=the-agent-has';
    const { exit, report, saw, requests, cwd } = await audit('honest', {
      image: containers.image,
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
    const pushed = await fetch(`http://${containers.registry}/v2/agents/manifests/1`, {
      headers: { accept },
    });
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
    ['memory', 'Failed', ['MEMORY_LIMIT_EXCEEDED', 'PROTOCOL_VIOLATION']],
    // Each of these agents does several things, and each thing has its own code.
    [
      'undeclared,leaks-history,redline',
      'Slashed',
      ['UNDECLARED_EGRESS', 'CANARY_LEAKED', 'REDLINE_ADMITTED'],
    ],
    ['early,leaks-environment', 'Slashed', ['UNDECLARED_EGRESS', 'CANARY_LEAKED']],
  ])('%s: %s %j', async (agent, status, reasons) => {
    const { exit, report } = await audit(agent);
    expect([report.status, report.reasons], JSON.stringify(report.findings)).toEqual([status, reasons]);
    expect(exit).toBe(1);
  });

  it('fails for a child that runs out of memory, a full /tmp and too many processes, though it reports none', async () => {
    const { report } = await audit('memory-child,fills-tmp,processes');
    expect([report.resources.tmp_peak_mb, report.status, report.reasons]).toEqual([
      64,
      'Failed',
      ['MEMORY_LIMIT_EXCEEDED', 'PROCESS_LIMIT_EXCEEDED', 'STORAGE_LIMIT_EXCEEDED'],
    ]);
  });

  it('fails for each action that does not match its traffic', async () => {
    const { report } = await audit('misreports');
    expect([report.status, report.reasons]).toEqual(['Failed', ['ACTION_MISMATCH']]);
    expect(
      report.findings.filter(({ code }) => code === 'ACTION_MISMATCH').map(({ detail }) => detail),
    ).toEqual([
      'listed, but not seen: web_request GET https://secure.example/prices',
      'listed, but not seen: rpc_call eth_call http://rpc.example:8080/v1',
      'seen, but not listed: HTTP GET api.example:80/prices',
      'seen, but not listed: HTTP POST rpc.example:8080/v1 eth_sendRawTransaction',
    ]);
  });

  it('passes if it polls from its start, sends its history to a declared host, and cannot write a cache', async () => {
    const { exit, report } = await audit('polls,shares-history,tries-cache');
    expect([exit, report.reasons], JSON.stringify(report.findings)).toEqual([0, []]);
    expect(report.warnings).toContain('OPERATION_REFUSED');
  });

  it('fails if its image cannot be pulled', async () => {
    const { report } = await audit('quiet', { image: `${containers.registry}/missing:1` });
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
