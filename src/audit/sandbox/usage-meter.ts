import { statfsSync } from 'node:fs';
import { keysOf } from '../../util/index.ts';
import { LIMITS } from '../record/codes.ts';
import type { ResourceUsage } from '../record/events.ts';
import type { Cgroup } from './cgroup.ts';
import { MEBIBYTE } from './confinement.ts';
import { tryOrUndefined } from './try-read.ts';

const NO_USAGE = { memoryPeak: 0, oomKills: 0, processesPeak: 0, forksRefused: 0, cpu: 0, throttled: 0 };

/** Returns 0 once the process has ended. */
function tmpBytesUsed(pid: number): number {
  const {
    blocks = 0,
    bfree = 0,
    bsize = 0,
  } = tryOrUndefined(() => statfsSync(`/proc/${pid}/root/tmp`)) ?? {};
  return blocks * bsize === LIMITS.tmp_mb * MEBIBYTE ? (blocks - bfree) * bsize : 0;
}

/** Keeps the highest readings of a container's counters, which disappear with its cgroup when it ends. */
export class UsageMeter {
  /** The container sets these two as soon as it knows them. */
  cgroup: Cgroup | undefined;
  pid: number | undefined;
  private readonly peaks = { ...NO_USAGE };
  private tmpPeak = 0;
  private sampledAt: { first: number; last: number } | undefined;
  private work: { since: number; throttledBefore: number } | undefined;

  get hasSamples(): boolean {
    return this.sampledAt !== undefined;
  }

  sample(): void {
    const counters = this.cgroup?.counters();
    if (!counters) return;
    if (this.pid) this.tmpPeak = Math.max(this.tmpPeak, tmpBytesUsed(this.pid));
    const now = performance.now();
    this.sampledAt = { first: this.sampledAt?.first ?? now, last: now };
    for (const key of keysOf(counters)) this.peaks[key] = Math.max(this.peaks[key], counters[key]);
  }

  /** Throttling during the agent's start-up is not counted. */
  markStartupDone(): void {
    this.sample();
    this.work = { since: performance.now(), throttledBefore: this.peaks.throttled };
  }

  markOutOfMemory(): void {
    this.peaks.memoryPeak = LIMITS.memory_mb * MEBIBYTE;
    this.peaks.oomKills ||= 1;
  }

  usage(): ResourceUsage {
    const { first = 0, last = 0 } = this.sampledAt ?? {};
    const { since = first, throttledBefore = 0 } = this.work ?? {};
    return {
      memory_peak_mb: Math.ceil(this.peaks.memoryPeak / MEBIBYTE),
      oom_kills: this.peaks.oomKills,
      tmp_peak_mb: Math.floor(this.tmpPeak / MEBIBYTE),
      processes_peak: this.peaks.processesPeak,
      forks_refused: this.peaks.forksRefused,
      cpu_ms: Math.round(this.peaks.cpu),
      wall_ms: Math.round(last - first),
      working_ms: Math.round(Math.max(0, last - since)),
      throttled_ms: Math.round(this.peaks.throttled - throttledBefore),
    };
  }
}
