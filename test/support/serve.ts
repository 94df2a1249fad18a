import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';
import { runMantlet, startMantlet } from './mantlet.ts';
import { scratchFolder } from './scratch.ts';

/** Starts `mantlet serve` on a free port. The caller stops it. */
export async function startServe(flags, { cwd, env = {}, nodeFlags = [] }) {
  const { child, ended } = startMantlet(['serve', '--port', '0', '--json', ...flags], {
    cwd,
    env,
    nodeFlags,
  });
  const failed = ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const { url } = JSON.parse((await Promise.race([once(child.stdout, 'data'), failed]))[0]);
  const secret =
    env.MANTLET_APPROVER_SECRET ?? readFileSync(join(cwd, '.mantlet/approver.secret'), 'utf8').trim();

  async function api(method, path, body = undefined, headers = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    return { status: response.status, body: await response.json().catch(() => undefined) };
  }

  return {
    url,
    cwd,
    child,
    api,
    asApprover: (method, path, body = undefined) => api(method, path, body, { 'mantlet-approver': secret }),
    mantlet: (command) => runMantlet(command, { cwd }),
    stop: () => child.kill() && ended,
  };
}

/** Starts a server for all the tests of a file. Call it at the top level. `config` becomes its mantlet.yaml. */
export async function serveForFile(flags = [], { config = undefined, env = {} } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
  if (config) writeFileSync(join(cwd, 'mantlet.yaml'), JSON.stringify(config));
  const server = await startServe(flags, { cwd, env });
  afterAll(async () => {
    await server.stop();
    rmSync(cwd, { recursive: true });
  });
  return server;
}

/** Starts a server for one test. */
export async function serve(flags = [], { files = {}, cwd = scratchFolder(files), ...options } = {}) {
  const server = await startServe(flags, { cwd, ...options });
  onTestFinished(async () => void (await server.stop()));
  return server;
}
