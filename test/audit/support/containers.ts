import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { inject } from 'vitest';

/** Null where no container can run. */
export const cage = inject('cage');

/** What the engine needs of this shell. */
export const ENGINE_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(?:HOME|XDG_RUNTIME_DIR|DBUS_.*|DOCKER_.*|CONTAINERS_.*|MANTLET_ENGINE)$/.test(name),
  ),
);

export function manifestOf(changes = {}) {
  return {
    agent_name: 'probe',
    image: cage?.image,
    allowed_hosts: ['api.example', 'secure.example'],
    allowed_rpc_endpoints: ['http://rpc.example:8080/v1'],
    ...changes,
  };
}

export const engine = (...args) => execFileSync(cage.engine, args, { encoding: 'utf8' });

/** The containers, images and folders that the process `pid` made, and that are still there. */
export function leftBy(pid) {
  const names = [
    ...engine('ps', '--all', '--format', '{{.Names}}').split('\n'),
    ...engine('images', '--format', '{{.Repository}}').split('\n'),
    ...engine('volume', 'ls', '--quiet').split('\n'),
    ...readdirSync(tmpdir()),
  ];
  return names.filter((name) => name.includes(`mantlet-audit-${pid}-`));
}
