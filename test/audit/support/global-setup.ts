import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findEngine, findProgram } from '../../../src/audit/index.ts';
import { ensureHostImage } from '../../../src/audit/sandbox/images/host-image.ts';
import { freePort } from '../../support/ports.ts';

function whyContainersCannotRun() {
  const name = process.env.MANTLET_ENGINE ?? ['podman', 'docker'].find(findProgram);
  if (process.platform !== 'linux' || !name) return 'they need Podman or Docker, on Linux';
  const missing = ['docker-registry', 'nft', 'ip', 'openssl'].filter((program) => !findProgram(program));
  if (missing.length > 0) return `they need ${missing.join(', ')}`;
  return spawnSync(name, ['images']).status === 0 ? undefined : `${name} does not run here`;
}

function makeCertificate(folder) {
  const names = 'subjectAltName=DNS:secure.example,DNS:agents.example,DNS:registry.example';
  const flags = `req -x509 -newkey ed25519 -nodes -days 2 -subj /CN=test -keyout key.pem -out ca.pem -addext ${names}`;
  execFileSync('openssl', flags.split(' '), { cwd: folder, stdio: 'ignore' });
}

async function startRegistry(folder) {
  const address = `127.0.0.1:${await freePort()}`;
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(folder, 'registry') } },
    http: { addr: address },
  };
  writeFileSync(join(folder, 'registry.yml'), JSON.stringify(config));
  const child = spawn('docker-registry', ['serve', join(folder, 'registry.yml')], {
    env: { PATH: process.env.PATH },
    stdio: 'ignore',
  });
  while (!(await fetch(`http://${address}/v2/`).catch(() => child.exitCode !== null))) await sleep(50);
  return { address, child };
}

/** Builds the agents' image offline, and pushes it to a registry on loopback. Tests that are not about pulling use `localImage`. */
export default async function setup({ provide }) {
  const problem = whyContainersCannotRun();
  provide('containers', null);
  if (problem && process.env.CI) throw new Error(`The container tests cannot run: ${problem}.`);
  if (problem) return void console.warn(`Skipping the container tests: ${problem}.`);

  const engine = findEngine(process.env.MANTLET_ENGINE);
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
  makeCertificate(folder);
  const registry = await startRegistry(folder);
  copyFileSync('dist/audit.mjs', join(folder, 'mantlet-audit.mjs'));
  copyFileSync('test/audit/agents/agents.mjs', join(folder, 'agents.mjs'));
  const programs = ['/usr/bin/sleep', '/usr/sbin/nft', '/usr/bin/ip'];
  const files = ['agents.mjs', 'mantlet-audit.mjs', 'ca.pem'];
  const base = await ensureHostImage(engine, {
    name: 'mantlet-test-base',
    folder,
    files,
    script: 'agents.mjs',
    programs,
  });
  const localImage = `localhost/mantlet-test-agents:${process.pid}`;
  const image = `${registry.address}/agents:1`;
  mkdirSync(join(folder, 'build'));
  writeFileSync(
    join(folder, 'build', 'Dockerfile'),
    `FROM ${base}\nENV NODE_EXTRA_CA_CERTS=/ca.pem\nVOLUME /data\n`,
  );
  const build = (...flags) => engine.run(['build', '--network', 'none', ...flags, join(folder, 'build')]);
  await build('--tag', image);
  await engine.run(['push', ...engine.ifPodman('--tls-verify=false'), image]);
  // The label gives this copy another id. Otherwise Podman would list its digest for the pulled image too.
  await build('--label', 'copy=local', '--tag', localImage);
  await engine.run(['rmi', image, base]);
  provide('containers', { engine: engine.name, image, localImage, registry: registry.address, folder });

  return async () => {
    await engine.attempt(['rmi', image, localImage]);
    await once(registry.child.kill() && registry.child, 'close');
    rmSync(folder, { recursive: true });
  };
}
