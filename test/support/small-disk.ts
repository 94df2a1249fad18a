import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { CLI } from './mantlet.ts';
import { scratchFolder } from './scratch.ts';

const NAMESPACE = ['--user', '--map-root-user', '--mount'];
export const isolation = [['--mount'], NAMESPACE].find(
  (flags) => spawnSync('unshare', [...flags, 'mount', '-t', 'tmpfs', 'tmpfs', '/mnt']).status === 0,
);
if (!isolation && process.env.CI) throw new Error('The disk tests need to make a mount namespace.');

/** A real file system of its own, in a mount namespace that ends with the test. */
export async function smallDisk(size) {
  const folder = scratchFolder();
  const script = `mount -t tmpfs -o size=${size} tmpfs "$0" && cd "$0" && echo && exec cat`;
  const holder = spawn('unshare', [...isolation, 'sh', '-c', script, folder]);
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, 'data');
  const entry = [
    '--target',
    `${holder.pid}`,
    '--mount',
    '--wd',
    ...(isolation === NAMESPACE ? ['--user', '--preserve-credentials'] : []),
  ];
  const inside = (...command) =>
    spawnSync('nsenter', [...entry, ...command], { encoding: 'utf8', env: { PATH: process.env.PATH } });
  return {
    /** The same folder, as this process reaches it. */
    path: `/proc/${holder.pid}/cwd`,
    /** The same folder, as a process inside the namespace reaches it. */
    folder,
    mantlet: (command) => inside(process.execPath, CLI, ...command.split(' ')),
    start: (command) =>
      spawn('nsenter', [...entry, process.execPath, CLI, ...command.split(' ')], {
        env: { PATH: process.env.PATH },
      }),
    remount: (options) => expect(inside('mount', '-o', `remount,${options}`, folder).stderr).toBe(''),
    /** Leaves this many pages free. */
    fill: (pages = 0) =>
      inside('sh', '-c', `cat /dev/zero > filler; truncate -s -$((${pages} * $(getconf PAGESIZE))) filler`),
    shell: (script) => inside('sh', '-ec', script),
  };
}
