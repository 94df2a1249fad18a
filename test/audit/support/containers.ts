import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject } from 'vitest';
import { until } from '../../support/ports.ts';

/** What the global setup prepared. It is null where no container can run. */
export const containers = inject('containers');

/** The variables of this shell that the engine needs. */
export const ENGINE_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(?:HOME|XDG_RUNTIME_DIR|DBUS_.*|DOCKER_.*|CONTAINERS_.*|MANTLET_ENGINE)$/.test(name),
  ),
);

export function manifestOf(changes = {}) {
  return {
    agent_name: 'probe',
    image: containers?.image,
    allowed_hosts: ['api.example', 'secure.example'],
    allowed_rpc_endpoints: ['http://rpc.example:8080/v1'],
    ...changes,
  };
}

export const engine = (...args) => execFileSync(containers.engine, args, { encoding: 'utf8' });

/** The containers, images and folders that the process `pid` made, and that are still there. */
export function leftoversOf(pid) {
  const names = [
    ...engine('ps', '--all', '--format', '{{.Names}}').split('\n'),
    ...engine('images', '--format', '{{.Repository}}').split('\n'),
    // Podman is told to ignore an image's volumes.
    ...(containers.engine === 'docker' ? engine('volume', 'ls', '--quiet').split('\n') : []),
    ...readdirSync(tmpdir()),
  ];
  return names.filter((name) => name.includes(`mantlet-audit-${pid}-`));
}

/** Resolves when the agent of this audit or listener runs. The engine is polled only once that is near. */
export async function waitForAgent(pid) {
  const prefix = `mantlet-audit-${pid}-`;
  const folders = () => readdirSync(tmpdir()).filter((name) => name.startsWith(prefix));
  await until(() => folders().some((name) => existsSync(join(tmpdir(), name, 'id'))));
  await until(() => isAgentRunning(pid));
}

export const isAgentRunning = (pid) =>
  new RegExp(`mantlet-audit-${pid}-.*-agent`).test(engine('ps', '--format', '{{.Names}}'));
