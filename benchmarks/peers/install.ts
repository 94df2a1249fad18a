// Installs the pinned peers outside this project, so that none of them is ever among its dependencies.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { near } from '../live-fixtures.ts';

/** promptfoo's later releases need Node 22, and both engines should run on the same Node. */
export const NPM_PEERS = { promptfoo: '0.121.20', '@andersmyrmel/vard': '1.2.0', 'cc-safety-net': '2.4.5' };
export const NAH_VERSION = '0.11.0';
type NpmPeer = keyof typeof NPM_PEERS;

export const CACHE = resolve(process.env.MANTLET_PEERS || join(homedir(), '.cache', 'mantlet-peers'));
export const PYTHON = join(CACHE, 'python', 'bin', 'python');
export const NAH_PROGRAMS = join(CACHE, 'nah', 'bin');
const SYSTEM_PYTHON = process.env.MANTLET_PYTHON || 'python3';

const folderOf = (name: NpmPeer): string => join(CACHE, name.replace(/^@.*\//, ''));
export const fileOf = (name: NpmPeer, path: string): string =>
  join(folderOf(name), 'node_modules', name, path);

/** Runs the commands in `folder`, unless they have already installed `pins` there. */
function install(folder: string, pins: string, commands: [string, ...string[]][]): void {
  const stamp = join(folder, 'installed.txt');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === pins) return;
  console.error(`Installing into ${folder}…`);
  mkdirSync(folder, { recursive: true });
  for (const [program, ...args] of commands) {
    const { status } = spawnSync(program, args, { cwd: folder, stdio: ['ignore', 2, 2] });
    if (status !== 0) throw new Error(`"${program} ${args.join(' ')}" failed.`);
  }
  writeFileSync(stamp, pins);
}

export function installFromNpm(name: NpmPeer): void {
  const pin = `${name}@${NPM_PEERS[name]}`;
  const flags = '--prefix . --ignore-scripts --no-audit --no-fund --loglevel error'.split(' ');
  install(folderOf(name), pin, [['npm', 'install', ...flags, pin]]);
}

/** The environment sees its Python's own packages, so that a CPU-only torch there saves gigabytes of CUDA. */
export function installFromPypi(): void {
  const requirements = near('peers/requirements.txt');
  install(join(CACHE, 'python'), readFileSync(requirements, 'utf8'), [
    [SYSTEM_PYTHON, '-m', 'venv', '--system-site-packages', '.'],
    [PYTHON, '-m', 'pip', 'install', '--quiet', '--requirement', requirements],
  ]);
}

/** An environment of its own, since other packages would slow each start of its hook. */
export function installNah(): void {
  const pin = `nah==${NAH_VERSION}`;
  install(join(CACHE, 'nah'), pin, [
    [SYSTEM_PYTHON, '-m', 'venv', '.'],
    [join(NAH_PROGRAMS, 'python'), '-m', 'pip', 'install', '--quiet', pin],
  ]);
}
