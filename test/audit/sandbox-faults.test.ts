import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findProgram } from '../../src/audit/index.ts';
import { runMantlet } from '../support/mantlet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { audit, startAudit } from './support/audit.ts';
import { containers, engine, leftoversOf, waitForAgent } from './support/containers.ts';

describe.skipIf(!containers)('the sandbox', () => {
  it.each([
    ['--memory', 'memory is not limited'],
    ['--pids-limit', 'not limited to 128 processes'],
  ])('exits 3, and runs no agent, if the engine drops %s', async (flag, message) => {
    const script = `#!/bin/bash\nkept=(); while (($#)); do if [[ $1 == ${flag}* ]]; then shift; else kept+=("$1"); fi; shift; done\nexec ${findProgram(containers.engine)} "\${kept[@]}"\n`;
    const bin = scratchFolder({ [containers.engine]: script });
    chmodSync(join(bin, containers.engine), 0o755);
    const { child, ended, cwd, requests } = await startAudit('honest', {
      env: { PATH: `${bin}:${process.env.PATH}` },
    });
    expect(await ended).toMatchObject({ status: 3, stdout: '', stderr: expect.stringContaining(message) });
    expect([requests, leftoversOf(child.pid)]).toEqual([[], []]);
    expect((await runMantlet('runs --json', { cwd })).stdout).toBe('');
  });

  it.each(['USER 3000000000', 'ENTRYPOINT ["/missing"]', 'ADD link.tar /'])(
    'blames an image that cannot run: %s',
    async (line) => {
      const image = `localhost/mantlet-test-broken:${process.pid}`;
      const folder = scratchFolder({
        Dockerfile: `FROM ${containers.localImage}\n${line}\n`,
        'root/elsewhere/file': '',
      });
      symlinkSync('elsewhere', join(folder, 'root', 'tmp'));
      execFileSync('tar', ['-cf', 'link.tar', '-C', 'root', '.'], { cwd: folder });
      engine('build', '--network', 'none', '--tag', image, folder);
      onTestFinished(() => void engine('rmi', image));
      const { report } = await audit('quiet', { image, flags: ['--no-pull'] });
      expect(report.reasons).toEqual(['AGENT_UNAVAILABLE']);
    },
  );

  it('cleans up after Ctrl-C', async () => {
    const { child, ended } = await startAudit('stuck');
    await waitForAgent(child.pid);
    child.kill('SIGINT');
    expect((await ended).status).toBe(130);
    expect(leftoversOf(child.pid)).toEqual([]);
  });
});
