import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';

export const CLI = resolve('dist/cli.cjs');

interface Place {
  cwd: string;
  env?: object;
  nodeFlags?: string[];
}

/** Starts the built command in `cwd`, with none of this shell's settings. Unlike spawnSync, it lets a mock answer. */
export function startMantlet(command: string | string[], { cwd, env = {}, nodeFlags = [] }: Place) {
  const args = typeof command === 'string' ? command.split(' ') : command;
  return watchProcess(
    spawn(process.execPath, [...nodeFlags, CLI, ...args], { cwd, env: { PATH: process.env.PATH, ...env } }),
  );
}

/** Collects what a process prints, until it ends. */
export function watchProcess(child: ChildProcessWithoutNullStreams) {
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([status]) => ({
    status,
    ...output,
    json: () => JSON.parse(output.stdout),
  }));
  return { child, ended };
}

export function runMantlet(command: string | string[], options: Place) {
  return startMantlet(command, options).ended;
}
