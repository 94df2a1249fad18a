import { expect, it } from 'vitest';
import { UsageMeter } from './usage-meter.ts';

it('counts throttling only after start-up, and keeps the last readings of a cgroup that is gone', () => {
  const idle = { memoryPeak: 2 ** 20, oomKills: 0, processesPeak: 1, forksRefused: 0 };
  const readings = [
    { ...idle, cpu: 400, throttled: 300 },
    { ...idle, cpu: 3000, throttled: 2300, processesPeak: 7 },
  ];
  const meter = new UsageMeter();
  meter.cgroup = { counters: () => readings.shift() };
  meter.markStartupDone();
  meter.sample();
  meter.sample();
  expect(meter.usage()).toMatchObject({
    throttled_ms: 2000,
    cpu_ms: 3000,
    processes_peak: 7,
    memory_peak_mb: 1,
  });
});
