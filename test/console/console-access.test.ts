import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { findProgram } from '../../src/audit/index.ts';
import { serveOnLoopback } from '../audit/support/servers.ts';
import { CLI, runMantlet, startMantlet } from '../support/mantlet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';

async function greetingOn(stream) {
  let text = '';
  stream.on('data', (chunk) => (text += chunk));
  await expect.poll(() => text, { timeout: 20_000 }).toContain('Approve');
  return text;
}

async function statusWith(link) {
  const [url, pass] = link.trim().split('#pass=');
  return (await fetch(`${url}api/v1/approvals`, { headers: { 'mantlet-approver': pass } })).status;
}

it('keeps the pass out of a log, and names the command that gives a link', async () => {
  const cwd = scratchFolder();
  expect(await runMantlet('console', { cwd })).toMatchObject({ status: 2, stdout: '' });
  const { child, ended } = startMantlet('serve --port 0 --home state', { cwd });
  onTestFinished(async () => void (await (child.kill() && ended)));
  const log = await greetingOn(child.stderr);
  expect(log).not.toContain('pass=');
  const [, command] = /run: mantlet (.*)/.exec(log);
  expect(await statusWith((await runMantlet(command.replaceAll('"', ''), { cwd })).stdout)).toBe(200);
});

// util-linux's `script` gives a command a terminal.
const script = process.platform === 'linux' ? findProgram('script') : undefined;

it.runIf(script)('prints the link to a terminal', async () => {
  const command = `exec "${process.execPath}" "${CLI}" serve --port 0`;
  const child = spawn(script, ['-qc', command, '/dev/null'], {
    cwd: scratchFolder(),
    env: { PATH: process.env.PATH },
  });
  onTestFinished(async () => void (await (child.stdin.write('\x03') && once(child, 'close'))));
  expect(await statusWith(/Console +(\S+)/.exec(await greetingOn(child.stdout))[1])).toBe(200);
});

it('shows the public only the local audits that were published', async () => {
  const cwd = scratchFolder({ 'manifest.json': '{}' });
  const { origin } = await serveOnLoopback((_request, response) => response.end('{"status": "ok"}'));
  const audit = async () =>
    (await runMantlet(`audit manifest.json --url ${origin} --json`, { cwd })).json().runId;
  const ids = [await audit(), await audit()];
  async function shownWith(flags) {
    const { api } = await serve(['--public', ...flags], {
      cwd,
      env: { MANTLET_APPROVER_SECRET: 's'.repeat(16) },
    });
    const paths = ids.flatMap((id) => [`/audits/${id}`, `/audits/${id}/evidence`]);
    return {
      listed: (await api('GET', '/audits')).body.items.map(({ runId }) => runId),
      statuses: await Promise.all(paths.map(async (path) => (await api('GET', path)).status)),
    };
  }
  expect(await shownWith([])).toEqual({ listed: [], statuses: [404, 404, 404, 404] });
  expect(await shownWith(['--publish', ids[0]])).toEqual({
    listed: [ids[0]],
    statuses: [200, 200, 404, 404],
  });
});
