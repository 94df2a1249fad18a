import { readFileSync, statfsSync } from 'node:fs';
import { LIMITS } from '../record/audit.ts';
import { Cgroup } from './cgroup.ts';
import { SandboxError } from './errors.ts';

export const MEGABYTE = 2 ** 20;

/** File systems that hold no files. */
const NOT_STORAGE = /^(?:proc|devpts|mqueue|devtmpfs)$/;

export function* mountProblems(mountinfo: string): Iterable<string> {
  const mounts = new Map(
    mountinfo
      .trim()
      .split('\n')
      .map((line) => {
        const [, , , source = '', path = '', flags] = line.split(' ');
        const [type = '', , settings] = line.split(' - ')[1]?.split(' ') ?? [];
        return [path, { source, type, options: `${flags},${settings}`.split(',') }];
      }),
  );
  for (const [path, { source, type, options }] of mounts) {
    const isDevice = /^\/(?:null|zero|full|tty|u?random)$/.test(source);
    if (!options.includes('ro') && path !== '/tmp' && !isDevice && !NOT_STORAGE.test(type))
      yield `${path} is writable`;
  }
  const tmp = mounts.get('/tmp')?.options;
  if (!tmp?.includes('noexec') || !tmp.includes(`size=${LIMITS.tmp_mb * 1024}k`))
    yield `/tmp is not ${LIMITS.tmp_mb} MB and no-exec`;
}

function* limitProblems(cgroup: Cgroup): Iterable<string> {
  const { memory, swap, cpus, processes } = cgroup.limits();
  const hasSwap = (): boolean => !/^SwapTotal: +0 /m.test(readFileSync('/proc/meminfo', 'utf8'));
  if (memory !== LIMITS.memory_mb * MEGABYTE) yield `memory is not limited to ${LIMITS.memory_mb} MB`;
  else if (swap !== 0 && hasSwap()) yield 'swap is not limited';
  if (cpus !== LIMITS.cpus) yield `it is not limited to ${LIMITS.cpus} CPU`;
  if (processes !== LIMITS.processes) yield `it is not limited to ${LIMITS.processes} processes`;
}

/** In bytes. Nothing, once the process has ended. */
export function tmpUse(pid: number): number {
  try {
    const { blocks, bfree, bsize } = statfsSync(`/proc/${pid}/root/tmp`);
    return blocks * bsize === LIMITS.tmp_mb * MEGABYTE ? (blocks - bfree) * bsize : 0;
  } catch {
    return 0;
  }
}

/** What the kernel, and not the engine, says of a container's process. */
export type ContainerProcess = Record<'status' | 'mounts' | 'membership', string>;

/** Undefined once it has ended. */
export function readProcess(pid: number): ContainerProcess | undefined {
  try {
    const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    return { status: read('status'), membership: read('cgroup'), mounts: read('mountinfo') };
  } catch {
    return undefined;
  }
}

/** An engine may drop a limit with no more than a warning. `capabilities` is the mask that the process may have. */
export function checkConfinement(
  { status, mounts, membership }: ContainerProcess,
  {
    capabilities,
    checksMounts = true,
    ownMounts = [],
  }: { capabilities: bigint; checksMounts?: boolean; ownMounts?: string[] },
): void {
  const field = (name: string): string => new RegExp(`^${name}:\\s+(\\w+)`, 'm').exec(status)?.[1] ?? '0';
  const problems = [
    ...limitProblems(new Cgroup(membership)),
    ...[...mountProblems(mounts)].filter(
      (each) => checksMounts && !ownMounts.some((path) => each.startsWith(`${path} `)),
    ),
    ...(BigInt(`0x${field('CapBnd')}`) & ~capabilities ? ['it keeps capabilities'] : []),
    ...(field('NoNewPrivs') === '1' ? [] : ['it can gain privileges']),
    ...(field('Seccomp') === '2' ? [] : ['it has no seccomp filter']),
  ];
  if (problems.length === 0) return;
  throw new SandboxError(`The engine does not enforce the sandbox: ${problems.join('; ')}.`, {
    hint: 'A rootless engine needs cgroup v2, with the cpu, memory and pids controllers delegated. Or run as root.',
  });
}
