import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { Cgroup } from './cgroup.ts';

// The container tests read a real group, of whichever version the machine has. These files follow the kernel's manual.

const groupWith = (files) =>
  new Cgroup(
    '0::/machine.slice/libpod-1.scope/container\n',
    scratchFolder(
      Object.fromEntries(
        Object.entries(files).map(([name, text]) => [`machine.slice/libpod-1.scope/${name}`, `${text}\n`]),
      ),
    ),
  );

it('reads a group of version 2', () => {
  const group = groupWith({
    'memory.max': 536870912,
    'memory.swap.max': 0,
    'memory.peak': 1000,
    'memory.events': 'low 0\nmax 9\noom 2\noom_kill 1\noom_group_kill 0',
    'cpu.max': '100000 100000',
    'cpu.stat': 'usage_usec 5000\nnr_periods 9\nnr_throttled 2\nthrottled_usec 900000',
    'pids.max': 128,
    'pids.current': 11,
    'pids.events': 'max 3',
  });
  expect(group.limits()).toEqual({ memory: 536870912, swap: 0, cpus: 1, processes: 128 });
  expect(group.counters()).toEqual({
    memoryPeak: 1000,
    oomKills: 1,
    processesPeak: 11,
    forksRefused: 3,
    cpu: 5,
    throttled: 200,
  });
});

it('reads a missing limit as infinite', () => {
  const group = groupWith({ 'memory.max': 'max', 'cpu.max': 'max 100000' });
  expect(group.limits()).toEqual({ memory: Infinity, swap: undefined, cpus: Infinity, processes: Infinity });
  expect(group.counters()).toBeUndefined();
});
