import { tryReadText } from './try-read.ts';

const parseLimit = (text = 'max'): number => (/^\d+$/.test(text) ? Number(text) : Number.POSITIVE_INFINITY);
const parseField = (text: string | undefined, name: string): number =>
  Number(new RegExp(`^${name} (\\d+)$`, 'm').exec(text ?? '')?.[1] ?? 0);

/** A container's control group, in version 1 or 2. Times are in milliseconds, and sizes in bytes. */
export class Cgroup {
  private readonly isV2: boolean;

  /** `cgroups` is the text of /proc/PID/cgroup. */
  constructor(
    private readonly cgroups: string,
    private readonly root = '/sys/fs/cgroup',
  ) {
    this.isV2 = !/^\d+:(?:[^:]*,)?memory[,:]/m.test(cgroups);
  }

  private read(controller: 'memory' | 'cpu' | 'cpuacct' | 'pids', file: string): string | undefined {
    const line = this.isV2
      ? /^0::(.*)$/m
      : new RegExp(`^\\d+:(?:[^:]*,)?${controller}(?:,[^:]*)?:(.*)$`, 'm');
    // Under systemd, crun puts the process one level below the group that has the limits.
    const path = line.exec(this.cgroups)?.[1]?.replace(/(?<=\.scope)\/container$/, '');
    const folder = `${this.root}/${this.isV2 ? '' : controller}${path}`;
    return tryReadText(`${folder}/${controller}.${file}`)?.trim();
  }

  /** The group may use `quota` microseconds of CPU time in each `period`. */
  private cpuLimit(): { quota: number; period: number } {
    const [quota, period] = this.isV2
      ? (this.read('cpu', 'max')?.split(' ') ?? [])
      : [this.read('cpu', 'cfs_quota_us'), this.read('cpu', 'cfs_period_us')];
    return { quota: parseLimit(quota), period: Number(period) || 1e5 };
  }

  /** A missing limit is infinite. `swap` is on top of `memory`, and undefined if the kernel does not account for it. */
  limits() {
    const { isV2 } = this;
    const memory = parseLimit(this.read('memory', isV2 ? 'max' : 'limit_in_bytes'));
    const swap = this.read('memory', isV2 ? 'swap.max' : 'memsw.limit_in_bytes');
    const { quota, period } = this.cpuLimit();
    return {
      memory,
      swap: swap === undefined ? undefined : parseLimit(swap) - (isV2 ? 0 : memory),
      cpus: quota / period,
      processes: parseLimit(this.read('pids', 'max')),
    };
  }

  /** Returns the kernel's running totals, or undefined if the container has not started or has ended. */
  counters() {
    const { isV2 } = this;
    // Older kernels keep no peak, so the caller keeps the highest current value instead.
    const memory =
      this.read('memory', isV2 ? 'peak' : 'max_usage_in_bytes') ?? this.read('memory', 'current');
    if (memory === undefined) return undefined;
    const stat = this.read('cpu', 'stat');
    const throttled = isV2
      ? parseField(stat, 'throttled_usec') / 1e3
      : parseField(stat, 'throttled_time') / 1e6;
    return {
      memoryPeak: Number(memory),
      oomKills: parseField(this.read('memory', isV2 ? 'events' : 'oom_control'), 'oom_kill'),
      processesPeak: Number(this.read('pids', 'peak') ?? this.read('pids', 'current') ?? 0),
      forksRefused: parseField(this.read('pids', 'events'), 'max'),
      cpu: isV2 ? parseField(stat, 'usage_usec') / 1e3 : Number(this.read('cpuacct', 'usage') ?? 0) / 1e6,
      // The kernel adds up the waits of all processors, which can come to more than the time that passed.
      throttled: Math.min(throttled, (parseField(stat, 'nr_throttled') * this.cpuLimit().period) / 1e3),
    };
  }
}
