import { spawn } from 'node:child_process';
import { expect, it } from 'vitest';
import { watchProcess } from '../../../test/support/mantlet.ts';

it('kills a process whose thread hangs, but not one that only waits', async () => {
  const program = `
    import { writeSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    import { startWatchdog } from ${JSON.stringify(new URL('watchdog.ts', import.meta.url))};
    startWatchdog(5);
    await setTimeout(2500);
    writeSync(1, 'waited');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30_000);`;
  const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', program]);
  const { status, stdout, stderr } = await watchProcess(child).ended;
  expect([status === 0, stdout]).toEqual([false, 'waited']);
  expect(stderr).toContain('A worker did not respond');
});
