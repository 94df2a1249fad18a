import { existsSync, readFileSync } from 'node:fs';
import { LIMITS } from '../record/codes.ts';
import type { Engine } from './engine.ts';

export const HOSTNAME = 'agent';

/** The flags that confine both containers of a sandbox. */
export function confinementFlags(engine: Engine): string[] {
  const memory = `${LIMITS.memory_mb}m`;
  return [
    ...['--memory', memory, '--memory-swap', memory, '--cpus', `${LIMITS.cpus}`],
    ...['--pids-limit', `${LIMITS.processes}`, '--ulimit', 'nofile=4096:4096', '--ulimit', 'core=0:0'],
    // Podman's default `nproc`, which counts all of a user's processes, is higher than some machines allow.
    ...engine.ifPodman('--ulimit', `nproc=${ownProcessLimit()}`),
    ...['--read-only', '--tmpfs', `/tmp:rw,noexec,nosuid,nodev,mode=1777,size=${LIMITS.tmp_mb}m`],
    ...['--tmpfs', '/dev:ro,dev,noexec,nosuid,mode=755,size=64k', '--ipc', 'none'],
    ...['--cap-drop', 'ALL', '--security-opt', 'no-new-privileges'],
    ...['--pull', 'never', '--log-driver', 'none', '--no-healthcheck', '--sig-proxy=false'],
    ...engine.ifPodman('--read-only-tmpfs=false', '--image-volume', 'ignore', '--systemd', 'false'),
    // With cgroup v1, runc leaves a folder there that root can write to.
    ...(existsSync('/sys/fs/cgroup/memory')
      ? ['--tmpfs', ['/sys/fs/cgroup:ro', ...engine.ifPodman('notmpcopyup')].join()]
      : []),
    ...engine.ifPodman('--http-proxy=false', '--no-hosts', '--hostname', HOSTNAME, '--timeout', '900'),
  ];
}

function ownProcessLimit(): string {
  const own = /^Max processes +\S+ +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  const limit = Math.min(Number(own ?? Number.POSITIVE_INFINITY), 32_768);
  return `${limit}:${limit}`;
}
