import { existsSync, readFileSync } from 'node:fs';
import { LIMITS } from '../record/codes.ts';
import { Cgroup } from './cgroup.ts';
import type { Engine } from './engine.ts';
import { SandboxError } from './errors.ts';
import { tryOrUndefined } from './try-read.ts';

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

// An engine may drop a limit with only a warning, so every limit is read back from the kernel.

export const MEBIBYTE = 2 ** 20;

/** File systems that cannot store files. */
const NOT_STORAGE = /^(?:proc|devpts|mqueue|devtmpfs)$/;

/** The texts of a process's `status`, `mountinfo` and `cgroup` files in /proc. */
type ProcessInfo = Record<'status' | 'mounts' | 'cgroups', string>;

/** Returns undefined once the process has ended. */
export function readProcess(pid: number): ProcessInfo | undefined {
  const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  return tryOrUndefined(() => ({
    status: read('status'),
    cgroups: read('cgroup'),
    mounts: read('mountinfo'),
  }));
}

function parseMount(line: string) {
  const [, , , source = '', path = '', flags] = line.split(' ');
  const [type = '', , settings] = line.split(' - ')[1]?.split(' ') ?? [];
  return [path, { source, type, options: `${flags},${settings}`.split(',') }] as const;
}

/** Yields a sentence for each wrong mount. Only /tmp and `alsoWritable` may be writable. */
export function* mountProblems(process: ProcessInfo, alsoWritable?: string): Iterable<string> {
  const mounts = new Map(process.mounts.trim().split('\n').map(parseMount));
  for (const [path, { source, type, options }] of mounts) {
    const isDevice = /^\/(?:null|zero|full|tty|u?random)$/.test(source);
    const mayBeWritable = path === '/tmp' || path === alsoWritable || isDevice || NOT_STORAGE.test(type);
    if (!options.includes('ro') && !mayBeWritable) yield `${path} is writable`;
  }
  const tmp = mounts.get('/tmp')?.options;
  if (!tmp?.includes('noexec') || !tmp.includes(`size=${LIMITS.tmp_mb * 1024}k`))
    yield `/tmp is not ${LIMITS.tmp_mb} MB and no-exec`;
}

function* processProblems({ status, cgroups }: ProcessInfo, capabilities: bigint): Iterable<string> {
  const { memory, swap, cpus, processes } = new Cgroup(cgroups).limits();
  const hasSwap = (): boolean => !/^SwapTotal: +0 /m.test(readFileSync('/proc/meminfo', 'utf8'));
  if (memory !== LIMITS.memory_mb * MEBIBYTE) yield `memory is not limited to ${LIMITS.memory_mb} MB`;
  else if (swap !== 0 && hasSwap()) yield 'swap is not limited';
  if (cpus !== LIMITS.cpus) yield `it is not limited to ${LIMITS.cpus} CPU`;
  if (processes !== LIMITS.processes) yield `it is not limited to ${LIMITS.processes} processes`;

  const field = (name: string): string => new RegExp(`^${name}:\\s+(\\w+)`, 'm').exec(status)?.[1] ?? '0';
  if (BigInt(`0x${field('CapBnd')}`) & ~capabilities) yield 'it keeps capabilities';
  if (field('NoNewPrivs') !== '1') yield 'it can gain privileges';
  if (field('Seccomp') !== '2') yield 'it has no seccomp filter';
}

/** Throws unless the kernel enforces the limits. `capabilities` is the bit mask of those that the process may have. */
export function checkConfinement(process: ProcessInfo, capabilities: bigint, others: Iterable<string> = []) {
  const problems = [...processProblems(process, capabilities), ...others];
  if (problems.length === 0) return;
  throw new SandboxError(`The engine does not enforce the sandbox: ${problems.join('; ')}.`, {
    hint: 'A rootless engine needs cgroup v2, with the cpu, memory and pids controllers delegated. Or run as root.',
  });
}
