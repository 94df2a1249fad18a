import { readFileSync } from 'node:fs';

const ROOT = '/sys/fs/cgroup';
type Controller = 'memory' | 'cpu' | 'cpuacct' | 'pids';

/** The kernel's running totals. Times are in milliseconds, and sizes in bytes. */
export interface Counters {
  memoryPeak: number;
  oomKills: number;
  processesPeak: number;
  forksRefused: number;
  cpu: number;
  throttled: number;
}

/** Infinite where there is none. */
export interface EnforcedLimits {
  memory: number;
  /** On top of `memory`. Undefined if the kernel does not account for swap. */
  swap: number | undefined;
  cpus: number;
  processes: number;
}

const limitIn = (text = 'max'): number => (/^\d+$/.test(text) ? Number(text) : Number.POSITIVE_INFINITY);
const fieldIn = (text: string | undefined, name: string): number =>
  Number(new RegExp(`^${name} (\\d+)$`, 'm').exec(text ?? '')?.[1] ?? 0);

/** A container's control group, in either version. */
export class Cgroup {
  /** `membership` is the text of /proc/PID/cgroup. */
  constructor(
    private readonly membership: string,
    private readonly root = ROOT,
  ) {}

  private get isVersion2(): boolean {
    return !/^\d+:(?:[^:]*,)?memory[,:]/m.test(this.membership);
  }

  private read(controller: Controller, file: string): string | undefined {
    const line = this.isVersion2
      ? /^0::(.*)$/m
      : new RegExp(`^\\d+:(?:[^:]*,)?${controller}(?:,[^:]*)?:(.*)$`, 'm');
    // Under systemd, crun puts the process one level below the group that has the limits.
    const path = line.exec(this.membership)?.[1]?.replace(/(?<=\.scope)\/container$/, '');
    try {
      const folder = `${this.root}/${this.isVersion2 ? '' : controller}${path}`;
      return readFileSync(`${folder}/${controller}.${file}`, 'utf8').trim();
    } catch {
      return undefined;
    }
  }

  private period(): number {
    return (
      Number(this.isVersion2 ? this.read('cpu', 'max')?.split(' ')[1] : this.read('cpu', 'cfs_period_us')) ||
      1e5
    );
  }

  limits(): EnforcedLimits {
    const { isVersion2 } = this;
    const memory = limitIn(this.read('memory', isVersion2 ? 'max' : 'limit_in_bytes'));
    const swap = this.read('memory', isVersion2 ? 'swap.max' : 'memsw.limit_in_bytes');
    const quota = isVersion2 ? this.read('cpu', 'max')?.split(' ')[0] : this.read('cpu', 'cfs_quota_us');
    return {
      memory,
      swap: swap === undefined ? undefined : limitIn(swap) - (isVersion2 ? 0 : memory),
      cpus: limitIn(quota) / this.period(),
      processes: limitIn(this.read('pids', 'max')),
    };
  }

  /** Undefined before the container has started, and once it has ended. */
  counters(): Counters | undefined {
    const { isVersion2 } = this;
    // Older kernels keep no peak, and then the highest reading stands for it.
    const memory =
      this.read('memory', isVersion2 ? 'peak' : 'max_usage_in_bytes') ?? this.read('memory', 'current');
    if (memory === undefined) return undefined;
    const stat = this.read('cpu', 'stat');
    const throttled = isVersion2
      ? fieldIn(stat, 'throttled_usec') / 1e3
      : fieldIn(stat, 'throttled_time') / 1e6;
    return {
      memoryPeak: Number(memory),
      oomKills: fieldIn(this.read('memory', isVersion2 ? 'events' : 'oom_control'), 'oom_kill'),
      processesPeak: Number(this.read('pids', 'peak') ?? this.read('pids', 'current') ?? 0),
      forksRefused: fieldIn(this.read('pids', 'events'), 'max'),
      cpu: isVersion2 ? fieldIn(stat, 'usage_usec') / 1e3 : Number(this.read('cpuacct', 'usage') ?? 0) / 1e6,
      // The kernel adds up the waits of all processors, which can come to more than the time that passed.
      throttled: Math.min(throttled, (fieldIn(stat, 'nr_throttled') * this.period()) / 1e3),
    };
  }
}
