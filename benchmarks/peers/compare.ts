// `npm run bench -- peers [FILE...] [--only engine|guard|hooks]`. docs/figures.md describes what is compared.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { CACHE, installFromNpm, installFromPypi, installNah } from './install.ts';

/** Some peers send telemetry whatever their settings, so none runs outside a network that has only loopback. */
const ISOLATED = [
  ...(process.getuid?.() === 0 ? [] : ['--map-root-user']),
  ...['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'],
];

/** The peers get none of the user's keys, and a home folder that is thrown away. */
function runIsolated(script: URL, args: string[] = [], homeParent = tmpdir()): void {
  const home = realpathSync(mkdtempSync(join(homeParent, 'mantlet-peers-')));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    MANTLET_PEERS: CACHE,
    HF_HOME: process.env.HF_HOME || join(homedir(), '.cache', 'huggingface'),
    HF_HUB_OFFLINE: '1',
    HF_HUB_DISABLE_TELEMETRY: '1',
  };
  const command = [process.execPath, '--import', 'tsx', fileURLToPath(script), ...args];
  const { status } = spawnSync('unshare', [...ISOLATED, ...command], { env, stdio: ['ignore', 1, 2] });
  rmSync(home, { recursive: true, maxRetries: 3 });
  if (status !== 0) process.exitCode = status ?? 1;
}

export function compareWithPeers(args: string[]): void {
  const { values, positionals: files } = parseArgs({
    args,
    allowPositionals: true,
    options: { only: { type: 'string' } },
  });
  const only = z.enum(['engine', 'guard', 'hooks']).optional().parse(values.only);
  if (spawnSync('unshare', [...ISOLATED, 'true']).status !== 0)
    throw new Error('The peers run only in a network namespace, which needs Linux with unshare and ip.');

  if (only === 'hooks') {
    if (files.length === 0) throw new Error('Name files of labelled coding sessions.');
    installFromNpm('cc-safety-net');
    installNah();
    // The workspaces are in the home folder, and a guard may treat the system's temporary folder as scratch space.
    runIsolated(new URL('./hooks/compare-hooks.ts', import.meta.url), files, CACHE);
    return;
  }
  if (only !== 'guard') {
    installFromNpm('promptfoo');
    runIsolated(new URL('./engine.ts', import.meta.url));
  }
  if (only === 'engine') return;
  installFromNpm('@andersmyrmel/vard');
  runIsolated(new URL('./long-texts.ts', import.meta.url));
  if (files.length === 0) {
    console.log('\nName files of labelled texts or transcripts to compare detection too.');
    return;
  }
  installFromPypi();
  runIsolated(new URL('./detection.ts', import.meta.url), files);
}
